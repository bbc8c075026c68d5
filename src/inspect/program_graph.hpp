// What waited for what in a trace: the device's work, and the calls in which the host stood still.
#pragma once

#include <cstdint>
#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// A node can happen as much sooner as each of its edges allows. Times are nanoseconds.
struct Edge {
  Id from = 0;        // an earlier node
  float latency = 0;  // from that one's end to this one, which is the driver's doing
  double slack = 0;   // by how much more this one was later; 0 for what it really waited for
};

// A piece of work on the device, or the return of a call that held the host. Node 0 is the trace's start.
struct Node {
  Id first_edge = 0;    // which is the host's own progress; the next node's first ends the list
  Id readback = no_id;  // that it is, or that the call was made for
  bool is_return = false;
  double length = 0;   // of the work
  double blocked = 0;  // how much sooner the call would return if it did not wait
};

// Something that the trace reached at `time`, and that moves with a node.
struct Moment {
  Id node = 0;
  Time time = 0;
};

// It is passed when all of its moments are.
using Milestone = std::vector<Moment>;

struct GraphStep {
  Id process = 0;
  Time length = 0;
  Milestone start;
  Milestone end;
};

struct GraphDevice {
  Time start = max_time;
  Milestone end;  // of its work, and of the threads that gave it work
};

struct ReadInGraph {
  Id kernels_before = 0;        // launched on its device; the reads of one burst share it
  bool kernel_follows = false;  // on its device
  bool waited_for = false;      // its own thread stood still for it
  Time held = 0;                // the time of the calls that were made for it
  Time transfer = 0;            // its own part of that and of the device's time, without earlier work
};

struct ProgramGraph {
  std::vector<Node> nodes;  // in the order of their calls
  std::vector<Edge> edges;
  std::vector<GraphDevice> devices;  // as the timeline's
  std::vector<GraphStep> steps;
  std::vector<ReadInGraph> reads;  // as the timeline's readbacks
};

ProgramGraph graph_of(const Timeline& timeline);

}  // namespace readbench::inspect
