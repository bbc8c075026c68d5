#include "readback/pass.hpp"

#include <utility>

#include "base/zones.hpp"
#include "kernels/cache.hpp"

namespace readbench {

void Workers::share(std::size_t count, const std::function<void(std::size_t)>& work) const {
  // The zones of a traced pass belong to one thread at a time.
  if (team == nullptr || zones::active_sink.load(std::memory_order_relaxed) != nullptr) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  team->run([&](std::size_t member) {
    for (std::size_t index = member; index < count; index += team->size()) work(index);
  });
}

PassChain::PassChain(std::vector<Pass> passes, bool in_library, const BufferMaker& make_buffer)
    : passes_(std::move(passes)), results_(passes_.size()), in_library_(in_library) {
  for (std::size_t from_end = 0; from_end < passes_.size(); ++from_end) {
    const std::size_t index = passes_.size() - 1 - from_end;
    results_[index] = &make_buffer(passes_[index].result_bytes, passes_[index].dest,
                                   from_end == 0 ? "output" : "between " + std::to_string(from_end));
  }
}

void PassChain::prepare() const {
  for (Destination* result : results_) result->prepare(true);
}

void PassChain::acquire() const {
  if (in_library_) return;
  for (std::size_t left = results_.size(); left > 0; --left) results_[left - 1]->acquire();
}

void PassChain::run(PassInputs from, const Workers& workers, Stopwatch& watch) const {
  std::span<const std::byte> last_result;
  for (std::size_t index = 0; index < passes_.size(); ++index) {
    const Pass& pass = passes_[index];
    if (in_library_) {
      zones::zone(zones::Track::host, "destination", [&] { results_[index]->acquire(); });
      watch.lap(Stage::destination);
    }
    PassRun run{results_[index]->bytes().data(), index == 0 ? from : PassInputs(&last_result, 1), workers};
    const char* const zone = stage_names.names[static_cast<std::size_t>(pass.stage)].data();
    zones::zone(zones::Track::reader, zone, [&] { pass.run(run); });
    drain_stores();
    if (run.scaled_time) {
      watch.lap(pass.stage, *run.scaled_time);
    } else {
      watch.lap(pass.stage);
    }
    last_result = results_[index]->bytes();
  }
  if (!in_library_ || passes_.size() < 2) return;
  for (Destination* result : std::span(results_).first(results_.size() - 1)) result->give_back();
  watch.lap(Stage::destination);
}

void PassChain::check_ends() const {
  for (const Destination* result : results_) result->check_end();
}

void PassChain::release() const {
  for (Destination* result : results_) result->release();
}

}  // namespace readbench
