// Which values of which axes changed what was measured, so that a flag without effect can be named.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/case.hpp"

namespace readbench {

class AxisUse {
 public:
  // The device must have the case.
  void note(const Case& measured, const DeviceInfo& device);

  // Empty if one of these values, as the user typed them, had an effect. Otherwise a phrase that says where
  // the axis applies; `benchmarks` are those that it may name.
  [[nodiscard]] std::optional<std::string> unless_used(const std::string& axis,
                                                       const std::vector<std::string>& texts,
                                                       const std::vector<const Benchmark*>& benchmarks) const;

 private:
  struct Values {
    std::set<std::string> taken;
    std::set<std::string> effective;
  };

  std::map<const AxisRange*, Values> axes_;
};

}  // namespace readbench
