#include "harness/axis_use.hpp"

#include "base/text.hpp"

namespace readbench {

void AxisUse::note(const Case& measured, const DeviceInfo& device) {
  for (const auto& axis : measured.benchmark->axes) {
    auto& [taken, effective] = axes_[&axis];
    const std::string& value = measured.text(axis);
    taken.insert(value);
    if (!effective.contains(value) && (axis.reach.holds == nullptr || axis.reach.holds(measured, device)))
      effective.insert(value);
  }
}

std::optional<std::string> AxisUse::unless_used(const std::string& axis,
                                                const std::vector<std::string>& texts,
                                                const std::vector<const Benchmark*>& benchmarks) const {
  std::string phrase;
  for (const auto& [range, values] : axes_) {
    if (range->name != axis) continue;
    if (phrase.empty()) phrase = "cases that get no other value from --set or their whole name";
    for (const auto& text : texts) {
      const auto value = range->try_read(text);
      if (value && values.effective.contains(value->text)) return {};
      if (value && values.taken.contains(value->text)) phrase = range->reach.phrase;
    }
  }
  if (!phrase.empty()) return phrase;
  std::vector<std::string> names;
  for (const Benchmark* benchmark : benchmarks) {
    if (benchmark->find_axis(axis) != nullptr) names.push_back(benchmark->name);
  }
  return join(names, ", ");
}

}  // namespace readbench
