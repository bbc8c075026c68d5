#include "readback/mesh_readback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "kernels/cache.hpp"

namespace readbench {

MeshReadback::MeshReadback(std::span<const MeshDevice> devices, const ReadSteps& steps, KernelFunction copy,
                           const PassPlan& plan, const BufferMaker& make_buffer, Workers workers)
    : workers_(std::move(workers)),
      in_python_(plan.in_python),
      join_(plan.joined, plan.in_python, make_buffer),
      places_(devices.front().tensor->workload(), steps.output_bytes),
      joined_(joined_devices(devices.front().tensor->workload().mesh)),
      results_(joined_.size()) {
  const PassPlan only_read{.in_python = in_python_};
  for (const auto& [device, tensor] : devices) {
    const std::size_t part = parts_.size();
    const auto make_own = [&](std::size_t bytes, std::optional<Dest> dest,
                              const std::string& role) -> Destination& {
      return make_buffer(bytes, dest, fmt::format("{} of part {}", role, part));
    };
    parts_.emplace_back(*device, *tensor, steps, copy,
                        std::ranges::binary_search(joined_, part) ? plan : only_read, make_own,
                        joined_.size() == 1 ? workers_ : Workers{});
    reads_.push_back({device});
  }
}

// Each part is of another generation, so that one in another's place fails the check.
void MeshReadback::prepare(Pattern pattern) {
  join_.prepare();
  for (Readback& part : parts_) part.prepare(std::exchange(pattern, pattern.next()));
}

void MeshReadback::run(Stopwatch& watch) {
  join_.acquire();
  const Workers alone;
  (in_python_ ? workers_ : alone).share(parts_.size(), [&](std::size_t part) {
    reads_[part] = {reads_[part].device, &parts_[part].open_buffers()};
  });
  watch.lap(Stage::destination);
  read_all(watch);
  const bool has_passes = parts_.front().has_passes();
  if (in_python_ && has_passes && joined_.size() > 1) {
    run_passes_side_by_side(watch);
  } else {
    for (const std::size_t part : joined_) parts_[part].run_passes(watch);
  }
  std::ranges::transform(joined_, results_.begin(), [&](std::size_t part) { return parts_[part].result(); });
  join_.run(results_, workers_, watch);
}

void MeshReadback::read_all(Stopwatch& watch) {
  const auto unissued = [](const Read& read) { return read.issued < read.request->extents.size(); };
  do {
    for (Read& read : reads_) {
      if (unissued(read)) read.issued += read.device->submit(*read.request, read.issued);
    }
    watch.lap(Stage::generate);
    for (const Read& read : reads_) read.device->advance();
    watch.lap(Stage::device);
    workers_.share(reads_.size(), [&](std::size_t part) {
      reads_[part].landed = reads_[part].device->drain(parts_[part]);
      drain_stores();
    });
    watch.lap(Stage::copy);
  } while (std::ranges::any_of(reads_, [&](const Read& read) { return !read.landed || unissued(read); }));
}

// The time that passes is divided among the stages as the threads' own time is.
void MeshReadback::run_passes_side_by_side(Stopwatch& watch) {
  constexpr std::array stages{Stage::destination, Stage::strip, Stage::convert};
  std::vector<std::array<Nanoseconds, stages.size()>> times(joined_.size());
  const auto start = watch.elapsed();
  workers_.share(joined_.size(), [&](std::size_t index) {
    Clock clock;
    Stopwatch own(clock);
    parts_[joined_[index]].run_passes(own);
    std::ranges::transform(stages, times[index].begin(),
                           [&](Stage stage) { return own.charged(stage).value_or(Nanoseconds{}); });
  });
  const double seconds = to_seconds(watch.elapsed() - start);

  std::array<double, stages.size()> by_stage{};
  for (const auto& own : times) {
    for (std::size_t i = 0; i < stages.size(); ++i) by_stage[i] += to_seconds(own[i]);
  }
  const double total = std::reduce(by_stage.begin(), by_stage.end());
  for (std::size_t i = 0; i < stages.size(); ++i)
    watch.lap(stages[i], from_seconds(seconds * ratio_of(by_stage[i], total)));
}

std::size_t MeshReadback::verify() {
  join_.check_ends();
  const std::byte* const output = join_.empty() ? nullptr : join_.output().delivered().data();
  std::vector<std::byte> values(output != nullptr ? places_.part_bytes() : 0);
  std::size_t checked = 0;
  for (std::size_t part = 0, index = 0; part < parts_.size(); ++part) {
    try {
      if (output == nullptr || !std::ranges::binary_search(joined_, part)) {
        checked += parts_[part].verify();
        continue;
      }
      parts_[part].verify_read();
      places_.extract(values, index++, output);
      checked += parts_[part].verify_values(values);
    } catch (const Failure& failure) {
      throw Failure(fmt::format("in the part of device {}: {}", part, failure.what()), failure.hints());
    }
  }
  return checked;
}

Counters MeshReadback::collect() {
  Counters total;
  for (Readback& part : parts_) {
    const Counters own = part.collect();
    total.commands += own.commands;
    total.doorbells += own.doorbells;
    if (own.command_bytes) total.command_bytes = total.command_bytes.value_or(0) + *own.command_bytes;
  }
  return total;
}

void MeshReadback::release() {
  join_.release();
  for (Readback& part : parts_) part.release();
}

}  // namespace readbench
