#include "cli/launcher.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"

namespace readbench {
namespace {

// Open MPI; MPICH and Intel MPI; MVAPICH; srun. SLURM_NTASKS would be wrong: a batch script has it too.
std::size_t launched_ranks() {
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::strtoull(value, nullptr, 10);
  }
  return 1;
}

}  // namespace

std::unique_ptr<Ranks> join_ranks(const std::string& command, bool command_takes_ranks) {
  const std::size_t launched = launched_ranks();
  if (launched <= 1) return std::make_unique<Ranks>();
  if (!command_takes_ranks) {
    throw UsageError(
        fmt::format("a launcher started {} ranks, and `{}` measures one process", launched, command),
        {"start it alone, or use `run` or `ceiling`, which measure all ranks at once"});
  }
  // MPI's own modules need its symbols to be global.
  void* plugin = dlopen((plugin_folder() / "mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* start = plugin != nullptr ? dlsym(plugin, "readbench_start_mpi") : nullptr;
  if (start == nullptr) {
    throw Unavailable(
        fmt::format("a launcher started {} ranks, and this build cannot use MPI: {}", launched, dlerror()),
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
