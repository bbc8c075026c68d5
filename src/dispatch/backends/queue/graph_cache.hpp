// The graphs of the latest requests. Arms take turns on one device, and each must replay a graph that has
// run before, as a program does.
#pragma once

#include <cstddef>
#include <list>
#include <span>
#include <vector>

#include "dispatch/backends/queue/queue.hpp"

namespace readbench {

class GraphCache {
 public:
  // The graphs that make the request's copies or launches when replayed in turn. They stay until the next
  // call.
  std::span<const DeviceGraph> graphs_for(Queue& queue, const Transfer& transfer, const Request& request);

  // Before device memory that they address is freed.
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    Transfer transfer;
    std::size_t pinned_serial = 0;  // a graph also holds how its host memory was pinned
    std::vector<Extent> extents;
    Launches launches;
    std::vector<DeviceGraph> graphs;
  };

  std::list<Entry> entries_;  // the last used first
};

}  // namespace readbench
