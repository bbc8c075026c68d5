// All of the devices' work in the order in which the host asked for it.
#pragma once

#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

struct Task {
  Interval time;
  Time launched = 0;  // without a call, the latest that it can have been
  Id device = 0;
  Id stream = 0;  // from 0, and distinct for each device
  Id call = no_id;
  Id readback = no_id;
  bool is_kernel = false;
};

struct LaunchOrder {
  std::vector<Task> tasks;
  std::size_t streams = 0;

  // How long the device usually takes to start a task when nothing else is in its way.
  Time after_launch = 0;
  Time after_task = 0;
};

LaunchOrder launch_order_of(const Timeline& timeline);

}  // namespace readbench::inspect
