// Chooses cases by name, as Google Benchmark does.
#pragma once

#include <functional>
#include <string>

namespace readbench {

// An extended regular expression that may match anywhere; a leading - takes the others, and `all` is every
// one. Throws UsageError for one that is not valid.
std::function<bool(const std::string&)> name_filter(const std::string& pattern);

}  // namespace readbench
