#include "harness/calibration.hpp"

#include <algorithm>
#include <deque>

#include "base/units.hpp"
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

}  // namespace

const Kernel& fastest_kernel(Role role, const Case& stand_in, const Trial& asker) {
  const bool own_work = stand_in.benchmark == asker.measured().benchmark;
  const Case raced = no_larger_than(stand_in, own_work ? 256 * mib : 32 * mib).as("");
  Lab& lab = asker.bench().lab();
  const auto key = raced.name();
  if (const auto found = lab.calibrated.find(key); found != lab.calibrated.end()) return found->second;

  lab.progress("choosing a kernel for " + key, 0);
  Workbench scratch(lab, {&raced, 1});
  Workbench& bench = own_work && raced[axis::bytes] == stand_in[axis::bytes] ? asker.bench() : scratch;
  const auto kernels = usable_kernels(role);
  std::deque<Trial> trials;
  std::vector<Operation> operations;
  for (const auto& kernel : kernels) {
    trials.emplace_back(bench, raced).force_kernel(kernel);
    auto& operation = operations.emplace_back(raced.benchmark->build(trials.back()));
    // Getting the buffer costs every kernel the same, and only adds noise.
    std::erase(operation.stages, Stage::destination);
  }
  Clock clock;
  const double seconds = std::clamp(0.75 * ratio_of(raced[axis::bytes], 24 * mib), 0.75, 4.0);
  return lab.calibrated[key] =
             kernels[Sampler(operations, clock, lab.settings().seed).race(from_seconds(seconds))];
}

}  // namespace readbench
