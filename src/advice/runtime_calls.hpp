// A runtime's own names for what the fixes do.
#pragma once

#include <string>

#include "scenario/read_method.hpp"
#include "scenario/runtime.hpp"

namespace readbench {

// Each is fit to stand in a sentence, and empty where the runtime has no such call.
struct RuntimeCalls {
  std::string async_copy;
  std::string wait;
  std::string batch_copy;
  std::string build_graph;
  std::string launch_graph;
  std::string copy_2d;
  std::string pin_new;
  std::string launch;
  std::string mark_event;
  std::string wait_for_event;
};

RuntimeCalls calls_of(Runtime runtime, Direction direction = Direction::to_host);

}  // namespace readbench
