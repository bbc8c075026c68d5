#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace readbench {

// The cause and the hints of the `Kind` of error that `action` throws. Anything else fails the test.
template <class Kind, class Action>
std::string error_text(Action action) {
  try {
    action();
  } catch (const Kind& error) {
    std::string text = error.what();
    for (const auto& hint : error.hints()) text += "\n" + hint;
    return text;
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace readbench
