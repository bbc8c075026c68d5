// Why a readback is slow.
#pragma once

#include "base/text.hpp"

namespace readbench {

enum class Cause {
  none,
  padding,
  layout,
  commands,
  copy,
  destination,
  convert,
  pages,
  join,
  sync,
  link,
  elsewhere
};
inline constexpr Names<Cause, 12> cause_names{"cause",
                                              {"none", "padding", "layout", "commands", "copy", "destination",
                                               "convert", "pages", "join", "sync", "link", "elsewhere"}};

}  // namespace readbench
