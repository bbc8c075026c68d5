// The MPI plug-in. An MPI error ends the job, which is MPI's default and what we want.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "harness/launcher.hpp"

namespace readbench {
namespace {

std::size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm group) {
  int answer = 0;
  question(group, &answer);
  return static_cast<std::size_t>(answer);
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host_);
  }
  ~MpiRanks() override {
    MPI_Comm_free(&host_);
    MPI_Finalize();
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  [[nodiscard]] std::size_t size() const override { return ask(MPI_Comm_size, MPI_COMM_WORLD); }
  [[nodiscard]] std::size_t rank() const override { return ask(MPI_Comm_rank, MPI_COMM_WORLD); }
  [[nodiscard]] std::size_t local_size() const override { return ask(MPI_Comm_size, host_); }
  [[nodiscard]] std::size_t local_rank() const override { return ask(MPI_Comm_rank, host_); }

  // MPI's own wait spins, which takes a whole time slice when two ranks share a CPU.
  void barrier() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;)
      std::this_thread::yield();
  }

  std::vector<std::string> exchange(const std::string& mine) override {
    barrier();
    const int length = static_cast<int>(mine.size());
    std::vector<int> lengths(size());
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string all(static_cast<std::size_t>(starts.back()) + static_cast<std::size_t>(lengths.back()), '\0');
    MPI_Allgatherv(mine.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                   MPI_COMM_WORLD);
    std::vector<std::string> texts;
    texts.reserve(lengths.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) texts.push_back(all.substr(starts[i], lengths[i]));
    return texts;
  }

  void abort(int code) override {
    // The launcher needs a moment to pass on the reason, which was just printed.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    MPI_Abort(MPI_COMM_WORLD, code);
  }

 private:
  MPI_Comm host_ = MPI_COMM_NULL;
};

}  // namespace
}  // namespace readbench

readbench::Ranks* readbench_start_mpi() { return new readbench::MpiRanks; }
