// `compare --pair`: a change such as removing padding gives a case another name.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "results/run.hpp"

namespace readbench {

struct Renaming {
  std::string from;
  std::string to;
};

// The new name of each of the run's cases that any of `renamings` changes. Throws UsageError if two would
// get the same one.
TextMap new_names(const Run& run, std::span<const Renaming> renamings);

// The shortest renaming of whole parts, which lie between slashes, that turns one name into the other.
Renaming renaming_between(std::string_view from, std::string_view to);

}  // namespace readbench
