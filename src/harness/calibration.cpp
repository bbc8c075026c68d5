#include "harness/calibration.hpp"

#include <algorithm>
#include <bit>
#include <deque>

#include "base/units.hpp"
#include "harness/contention.hpp"
#include "harness/kernel_choice.hpp"
#include "harness/operation_builder.hpp"
#include "harness/sampler.hpp"

namespace readbench {
namespace {

// Past every cache, a larger copy has the same winner and only takes longer to find it.
Case no_larger_than(const Case& stand_in, std::size_t most_bytes) {
  const std::size_t bytes = stand_in[axis::bytes];
  if (bytes <= most_bytes) return stand_in;
  const auto pieces =
      static_cast<std::size_t>(ratio_of(most_bytes, bytes) * static_cast<double>(stand_in[axis::pieces]));
  // The case's own source may have emptied a pool.
  const Pages pages = stand_in[axis::pages] == Pages::small ? Pages::small : Pages::automatic;
  return stand_in.with(axis::bytes, most_bytes)
      .with(axis::pieces, std::max<std::size_t>(pieces, 1))
      .with(axis::pages, pages);
}

// A stand-in is only like its case to begin with, so one race does for those that are as like each other:
// within a power of two in size, and in the size of pieces that are short enough for it to matter.
Case kind_of(const Case& stand_in) {
  constexpr std::size_t long_piece_bytes = 256 * kib;
  const std::size_t bytes = std::bit_floor(stand_in[axis::bytes]);
  const std::size_t piece = std::clamp<std::size_t>(stand_in[axis::bytes] / stand_in[axis::pieces], 1,
                                                    std::min(bytes, long_piece_bytes));
  const Dest dest = stand_in[axis::dest];
  // The allocator stops recycling at a size that is itself a power of two.
  return stand_in.with(axis::bytes, bytes)
      .with(axis::pieces, bytes / std::bit_floor(piece))
      .with(axis::dest, dest == Dest::pool ? Dest::huge : dest)
      .as("stand-in");
}

// Enough for a few samples of every kernel, and for many of the best ones.
Nanoseconds ample_time(std::size_t bytes) {
  constexpr double least_seconds = 0.75;
  constexpr double most_seconds = 4;
  return from_seconds(std::clamp(least_seconds * ratio_of(bytes, 24 * mib), least_seconds, most_seconds));
}

}  // namespace

const Kernel& Calibration::pick(Role role, const Case& stand_in, const CaseSetup& asker) {
  if (role == Role::copy && asker[axis::kernel] != auto_kernel) return kernel_named(asker[axis::kernel]);
  RunContext& context = asker.resources().context();

  const bool own_work = stand_in.benchmark == asker.measured().benchmark;
  Case raced = no_larger_than(stand_in, own_work ? 256 * mib : 32 * mib).as("");
  // A second pass reads what was copied, and would have to fetch a streaming kernel's bytes from DRAM.
  if (asker.used().destinations.size() > 1) raced = raced.with(axis::then, Then::read);
  const auto key = (own_work ? raced : kind_of(raced)).name();
  if (const auto found = context.calibrated.find(key); found != context.calibrated.end())
    return found->second;

  context.progress("choosing a kernel for " + raced.name(), 0);
  const auto start = steady_now();
  {
    SharedResources scratch(context, {&raced, 1});
    const bool same_buffers = own_work && raced[axis::bytes] == stand_in[axis::bytes];
    context.calibrated.emplace(key, race(role, raced, same_buffers ? asker.resources() : scratch, !own_work));
  }
  spent_ += steady_now() - start;
  return context.calibrated.at(key);
}

Kernel Calibration::race(Role role, const Case& raced, SharedResources& resources, bool for_readback) {
  // How many races will follow is not known, so each leaves half of what is left.
  const auto ample = ample_time(raced[axis::bytes]);
  const auto deadline = steady_now() + (allowance_ ? std::min(ample, (*allowance_ - spent_) / 2) : ample);

  const auto kernels = usable_kernels(role);
  std::deque<CaseSetup> setups;
  std::vector<Operation> operations;
  for (const auto& kernel : kernels) {
    const auto entrant = [&kernel](Role, const Case&, const CaseSetup&) -> const Kernel& { return kernel; };
    auto& operation =
        operations.emplace_back(build_operation(setups.emplace_back(resources, raced, entrant)));
    if (for_readback) keep_warm(operation, setups.back().used().destinations);
    // Getting the buffer costs every kernel the same, and only adds noise.
    std::erase(operation.stages, Stage::destination);
  }
  ContendedClock clock(setups);
  return kernels[Sampler(operations, clock, resources.context().settings().seed)
                     .race(deadline - steady_now())];
}

}  // namespace readbench
