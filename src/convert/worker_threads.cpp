#include "convert/worker_threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <memory>
#include <vector>

#include "kernels/cache.hpp"
#include "kernels/control_groups.hpp"

namespace readbench {
namespace {

// Room for the 8,192 CPUs that Linux allows. It is empty if the system does not say.
struct CpuMask {
  cpu_set_t sets[8]{};

  static CpuMask of_this_thread() {
    CpuMask mask;
    sched_getaffinity(0, sizeof mask.sets, mask.sets);
    return mask;
  }

  [[nodiscard]] std::size_t count() const { return CPU_COUNT_S(sizeof sets, sets); }
};

void wait_for(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) continue;  // a signal interrupted it
}

// They serve one caller at a time, and are never destroyed: a call may outlast `main`.
class Workers {
 public:
  Workers() {
    sem_init(&seats_, 0, 0);
    sem_init(&finished_, 0, 0);
  }

  std::size_t share(const SharedWork& work, std::size_t pieces, std::size_t threads) {
    while (started_.size() + 1 < threads && start_one()) continue;
    follow_the_caller();
    work_ = &work;
    pieces_ = pieces;
    threads_ = std::min(threads, started_.size() + 1);
    next_piece_ = 0;
    for (std::size_t i = 1; i < threads_; ++i) sem_post(&seats_);
    take_pieces();
    // A worker that has not woken yet is not waited for.
    for (std::size_t i = 1; i < threads_; ++i) {
      if (sem_trywait(&seats_) != 0) wait_for_one();
    }
    return threads_;
  }

 private:
  // Long runs keep the threads' page faults and prefetches apart, and short ones let them end together.
  void take_pieces() {
    for (std::size_t first = next_piece_; first < pieces_;) {
      const std::size_t last = first + std::max<std::size_t>((pieces_ - first) / (2 * threads_), 1);
      if (!next_piece_.compare_exchange_weak(first, last)) continue;
      work_->run(first, last);
      first = next_piece_;
    }
  }

  // The worker is in its last piece, which takes less time than going to sleep and waking.
  void wait_for_one() {
    constexpr int most_tries = 2000;
    for (int tries = 0; tries < most_tries; ++tries, cpu_pause()) {
      if (sem_trywait(&finished_) == 0) return;
    }
    wait_for(finished_);
  }

  static void* serve(void* workers) {
    auto& self = *static_cast<Workers*>(workers);
    pthread_setname_np(pthread_self(), "readbench-join");
    while (true) {
      wait_for(self.seats_);
      self.take_pieces();
      sem_post(&self.finished_);
    }
  }

  // A worker leaves the program's signals to the program's own threads.
  bool start_one() {
    started_.reserve(started_.size() + 1);
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread{};
    const bool started = pthread_create(&thread, nullptr, serve, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!started) return false;
    pthread_detach(thread);
    started_.push_back(thread);
    cpus_ = {};
    return true;
  }

  // Linux may wake a thread on its waker's CPU, where it would wait until the work is done.
  void follow_the_caller() {
    CpuMask cpus = CpuMask::of_this_thread();
    if (cpus.count() > 1) CPU_CLR_S(sched_getcpu(), sizeof cpus.sets, cpus.sets);
    if (CPU_EQUAL_S(sizeof cpus.sets, cpus.sets, cpus_.sets)) return;
    for (const pthread_t thread : started_) pthread_setaffinity_np(thread, sizeof cpus.sets, cpus.sets);
    cpus_ = cpus;
  }

  std::vector<pthread_t> started_;
  CpuMask cpus_;
  // A worker takes a seat, and then sees all that the caller wrote before offering it. Likewise the caller
  // sees what a worker wrote before it finished.
  sem_t seats_{};
  sem_t finished_{};
  const SharedWork* work_ = nullptr;
  std::size_t pieces_ = 0;
  std::size_t threads_ = 0;
  std::atomic<std::size_t> next_piece_ = 0;
};

constinit std::atomic<bool> workers_are_taken = false;
constinit Workers* workers = nullptr;  // only whoever has taken them may touch this

// A child has none of its parent's threads, so it starts its own.
[[maybe_unused]] const int child_handler = pthread_atfork(nullptr, nullptr, [] {
  workers = nullptr;
  workers_are_taken = false;
});

// A quota can change, and takes as long to read as a small join does. So it is read once a second.
std::size_t quota_in_whole_cpus() {
  constinit static std::atomic<std::time_t> read_at = 0;
  constinit static std::atomic<std::size_t> cpus = 0;
  if (const std::time_t now = std::time(nullptr); now != read_at) {
    const auto quota = cgroup_cpu_quota();
    cpus = quota ? static_cast<std::size_t>(*quota) : SIZE_MAX;
    read_at = now;
  }
  return cpus;
}

}  // namespace

std::size_t usable_cpu_count() {
  return std::max<std::size_t>(std::min(CpuMask::of_this_thread().count(), quota_in_whole_cpus()), 1);
}

std::size_t share_work(const SharedWork& work, std::size_t pieces, std::size_t threads) {
  threads = std::min(threads, pieces);
  if (threads <= 1 || workers_are_taken.exchange(true)) {
    work.run(0, pieces);
    return 1;
  }
  const auto give_back = [](std::atomic<bool>* taken) { *taken = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(give_back)> taken(&workers_are_taken);
  if (workers == nullptr) workers = new Workers;
  return workers->share(work, pieces, threads);
}

}  // namespace readbench
