#include "harness/launcher.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "dispatch/backends/shared_library.hpp"

namespace readbench {
namespace {

// Every process inherits a step's variables. `srun --pty bash` sets them for a shell in which one process is
// started, and so does salloc, whose step has one of the reserved numbers.
bool is_slurm_task() {
  constexpr unsigned long long first_reserved_step = 0xfffffff0;
  const char* const step = std::getenv("SLURM_STEP_ID");
  if (std::getenv("SLURM_PROCID") == nullptr) return false;
  if (step != nullptr && std::strtoull(step, nullptr, 10) >= first_reserved_step) return false;
  return std::getenv("SLURM_PTY_PORT") == nullptr ||
         read_system_file(fmt::format("/proc/{}/comm", getppid())) == "slurmstepd";
}

struct Launch {
  std::size_t ranks = 1;
  std::string variable;  // that says so
};

// Open MPI; MPICH and Intel MPI; MVAPICH; srun. SLURM_NTASKS would be wrong: a batch script has it too.
Launch find_launch() {
  std::vector names{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"};
  if (is_slurm_task()) names.push_back("SLURM_STEP_NUM_TASKS");
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return {std::strtoull(value, nullptr, 10), name};
  }
  return {};
}

}  // namespace

std::unique_ptr<Ranks> join_ranks(const std::string& command, bool command_takes_ranks) {
  const auto [launched, variable] = find_launch();
  if (launched <= 1) return std::make_unique<Ranks>();
  if (!command_takes_ranks) {
    throw UsageError(
        fmt::format("a launcher started {} ranks, and `{}` measures one process", launched, command),
        {"start it alone, or use `run` or `ceiling`, which measure all ranks at once",
         "if this is the only one:  env -u " + variable + " readbench ..."});
  }
  const auto path = plugin_folder() / "mpi.so";
  const SharedLibrary plugin = open_shared_library(path);
  // MPI's own modules need its symbols to be global.
  void* const global = plugin.handle != nullptr ? dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) : nullptr;
  void* const start = global != nullptr ? dlsym(global, "readbench_start_mpi") : nullptr;
  if (start == nullptr) {
    throw Unavailable(
        fmt::format("a launcher started {} ranks, and this build cannot use MPI: {}", launched,
                    plugin.handle == nullptr ? plugin.refusal : dlerror()),
        {"install MPI (Debian: libopenmpi-dev) and build with -DREADBENCH_MPI=ON, or start one process"});
  }
  std::unique_ptr<Ranks> ranks(reinterpret_cast<decltype(&readbench_start_mpi)>(start)());
  if (ranks->size() != launched) {
    throw Unavailable(
        fmt::format("a launcher started {} ranks, and MPI sees {}", launched, ranks->size()),
        {"use the launcher of the MPI that readbench was built with (with srun, try --mpi=pmix)"});
  }
  return ranks;
}

}  // namespace readbench
