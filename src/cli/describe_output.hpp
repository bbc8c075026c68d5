// What `describe` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/document.hpp"
#include "readback/host_type.hpp"
#include "scenario/description.hpp"

namespace readbench {

struct DescribeAnswer {
  Descriptions found;  // one workload, unless it lists a profile
  bool lists_profile = false;
  std::string source;          // of the one workload, if it has one: op 17 (Conv2d)
  std::optional<HostType> to;  // the user's
  std::vector<std::string> warnings;
};

Document describe_document(const DescribeAnswer& answer);
std::string describe_json(const DescribeAnswer& answer);

}  // namespace readbench
