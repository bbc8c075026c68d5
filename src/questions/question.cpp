#include "questions/question.hpp"

#include "benches/catalogue.hpp"

namespace readbench {

std::optional<LinkRate> Question::link() const {
  if (!scenario.device.soft()) return {};
  if (scenario.share.link_rate) return LinkRate{*scenario.share.link_rate};
  return scenario.workload.total_link_rate(scenario.method.strategy == Strategy::direct);
}

Case Question::case_of(const Benchmark& benchmark, const Scenario& of) const {
  Case measured = Case{&benchmark}.with(axis::device, of.device);
  const auto set = [&](const auto& axis, const auto& value) {
    if (benchmark.find_axis(axis.name) != nullptr) measured = measured.with(axis, value);
  };
  const ReadMethod& method = of.method;
  set(axis::workload, of.workload);
  set(axis::strategy, method.strategy);
  set(axis::mode, method.mode);
  set(axis::kernel, method.kernel);
  set(axis::pages, method.pages);
  set(axis::strip, method.strip);
  set(axis::to, method.to);
  set(axis::dest, method.dest);
  set(axis::host_memory, method.host_memory);
  set(axis::direction, method.direction);
  set(axis::timing, timing.timer);
  set(axis::fence, timing.fences ? Fence::on : Fence::off);
  return measured;
}

Case Question::readback(const Scenario& of) const { return case_of(padding_readback(), of); }

}  // namespace readbench
