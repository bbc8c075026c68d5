#include "inspect/program_graph.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "inspect/host_lanes.hpp"
#include "inspect/launch_order.hpp"

namespace readbench::inspect {
namespace {

std::vector<Id> calls_by_start(const Timeline& timeline) {
  std::vector<Id> calls(timeline.calls.size());
  std::iota(calls.begin(), calls.end(), 0);
  std::sort(calls.begin(), calls.end(), [&](Id a, Id b) {
    return std::pair(timeline.calls[a].time.start, a) < std::pair(timeline.calls[b].time.start, b);
  });
  return calls;
}

// What a call takes that waits for nothing: the median launch.
Time enqueue_time_of(const Timeline& timeline) {
  std::vector<Time> lengths;
  for (const auto& call : timeline.calls) {
    if (call.kind == CallKind::launch) lengths.push_back(call.time.length());
  }
  if (lengths.empty()) return 0;
  const auto middle = lengths.begin() + static_cast<std::ptrdiff_t>(lengths.size() / 2);
  std::nth_element(lengths.begin(), middle, lengths.end());
  return *middle;
}

// It walks through the calls and tasks in the host's order, so each node's edges lead to earlier ones.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Timeline& timeline)
      : timeline_(timeline),
        order_(launch_order_of(timeline)),
        tasks_(order_.tasks),
        calls_(calls_by_start(timeline)),
        lane_of_(lanes_of_threads(timeline, calls_)),
        enqueue_time_(enqueue_time_of(timeline)),
        dependencies_(timeline.dependencies),
        lanes_(timeline.threads.size()),
        devices_(timeline.devices.size()),
        node_of_(tasks_.size()),
        last_of_call_(timeline.calls.size(), no_id),
        last_of_stream_(order_.streams, no_id),
        has_wait_(timeline.readbacks.size()) {}

  ProgramGraph build() {
    prepare();
    Id task = 0;
    std::size_t boundary = 0;
    const auto advance_to = [&](Time now) {
      for (;; ++task) {
        const auto launch = task < tasks_.size() ? tasks_[task].launched : max_time + 1;
        for (; boundary < boundaries_.size() && boundaries_[boundary].time <= std::min(launch, now);
             ++boundary)
          mark(boundaries_[boundary]);
        if (launch > now) return;
        add_task(task);
      }
    };
    for (const auto index : calls_) {
      const auto& call = timeline_.calls[index];
      advance_to(call.time.start - 1);
      enter(call);
      advance_to(call.time.start);
      add_return(index);
    }
    advance_to(max_time);
    mark_ends();
    return std::move(graph_);
  }

 private:
  struct Lane {
    Id node = 0;         // of the last call that held it
    Id node_before = 0;  // for what it did during that call
    Time held_until = 0;
    Id last_task = no_id;
    Time last_call = 0;
    Time end = 0;
    bool started = false;
    bool launches_kernels = false;

    [[nodiscard]] Id node_at(Time time) const {
      return time + time_rounding < held_until ? node_before : node;
    }
  };

  struct Process {
    Id last_lane = no_id;
    Id launching_lane = no_id;
    std::map<Time, Id> tasks_by_end;  // of those that ended long ago, only the last
    std::set<Id> busy_streams;        // since the last wait for all of them
  };

  struct Device {
    Id last_lane = no_id;
    Id kernels = 0;
    std::set<Id> lanes;
  };

  struct StepBoundary {
    Time time = 0;
    Id thread = 0;
    Milestone* milestone = nullptr;
  };

  void prepare() {
    graph_.nodes.emplace_back();
    graph_.devices.resize(devices_.size());
    graph_.reads.resize(timeline_.readbacks.size());
    std::ranges::sort(dependencies_, {}, &Dependency::call);
    for (const auto& task : tasks_) {
      if (task.is_kernel && task.call != no_id)
        lane(timeline_.calls[task.call].thread).launches_kernels = true;
    }
    for (const auto& call : timeline_.calls) {
      auto& own = lane(call.thread);
      own.last_call = std::max(own.last_call, call.time.start);
      own.end = std::max(own.end, call.time.end);
    }
    // The boundaries point into it.
    graph_.steps.reserve(std::ranges::count(timeline_.scopes, ScopeKind::step, &Scope::kind));
    for (const auto& scope : timeline_.scopes) {
      lane(scope.thread).end = std::max(lane(scope.thread).end, scope.time.end);
      if (scope.kind != ScopeKind::step) continue;
      auto& step =
          graph_.steps.emplace_back(GraphStep{timeline_.threads[scope.thread].process, scope.time.length()});
      boundaries_.push_back({scope.time.start, scope.thread, &step.start});
      boundaries_.push_back({scope.time.end, scope.thread, &step.end});
    }
    std::ranges::sort(boundaries_, {}, &StepBoundary::time);
  }

  Lane& lane(Id thread) { return lanes_[lane_of_[thread]]; }
  Process& process_of_thread(Id thread) { return processes_[timeline_.threads[thread].process]; }

  // A thread starts when the one before it has got that far. A helper that launches no kernel is taken to
  // keep pace with the thread that does, for as long as that runs: what joins them is not in the trace.
  void enter(const Call& call) {
    auto& own = lane(call.thread);
    auto& process = process_of_thread(call.thread);
    auto leader = own.started ? no_id : process.last_lane;
    if (!own.launches_kernels && process.launching_lane != no_id &&
        lanes_[process.launching_lane].last_call > call.time.start)
      leader = process.launching_lane;
    if (leader != no_id) own.node = own.node_before = lanes_[leader].node_at(call.time.start);
    own.started = true;
    process.last_lane = lane_of_[call.thread];
    if (own.launches_kernels) process.launching_lane = process.last_lane;
  }

  // The task that ended last by `time`, of those launched so far.
  static Id last_ended(const Process& process, Time time) {
    const auto after = process.tasks_by_end.upper_bound(time);
    return after == process.tasks_by_end.begin() ? no_id : std::prev(after)->second;
  }

  // Adds to `awaited_` what the trace says that the call depends on.
  void await_dependencies(Id call, Time by) {
    for (const auto& dependency : std::ranges::equal_range(dependencies_, call, {}, &Dependency::call))
      await(last_of_call_[dependency.on], by);
  }

  // Only a task that had ended can have been waited for.
  void await(Id task, Time by) {
    if (task != no_id && tasks_[task].time.end <= by + clock_skew) awaited_.push_back(task);
  }

  [[nodiscard]] Id last_awaited() const {
    if (awaited_.empty()) return no_id;
    return std::ranges::max(awaited_, {}, [&](Id task) { return std::pair(tasks_[task].time.end, task); });
  }

  // A longer delay is no driver's, even one that must first pin the pages, so no fix of the read shortens it.
  [[nodiscard]] Time drivers_part(Time delay, Id readback) const {
    if (readback == no_id) return 0;
    return std::clamp<Time>(delay, 0, 200'000 + static_cast<Time>(timeline_.readbacks[readback].bytes));
  }

  void add_edge(Id from, Time latency, Time slack) {
    graph_.edges.push_back(
        {from, static_cast<float>(latency), static_cast<double>(std::max<Time>(0, slack))});
  }

  Id add_node(Node node) {
    node.first_edge = static_cast<Id>(graph_.edges.size());
    graph_.nodes.push_back(node);
    return static_cast<Id>(graph_.nodes.size() - 1);
  }

  // Fills `awaited_`, and returns the one that the task really waited for, or no_id if that was its launch.
  Id find_what_task_awaits(const Task& task, const Process& process) {
    const auto start = task.time.start;
    awaited_.clear();
    const auto before = last_of_stream_[task.stream];
    if (before != no_id && tasks_[before].time.start <= start) awaited_.push_back(before);
    if (task.call != no_id) {
      // The pieces of a graph, or of one large copy, move together.
      if (const auto sibling = last_of_call_[task.call]; sibling != no_id) {
        awaited_.push_back(sibling);
        return sibling;
      }
      await_dependencies(task.call, start);
    }
    auto last = last_awaited();
    auto ready = task.launched + (task.call == no_id ? 0 : order_.after_launch);
    // Work without a call was queued in time if it followed the work before it closely.
    const auto margin = task.call == no_id ? clock_skew : 0;
    if (last != no_id && tasks_[last].time.end + order_.after_task + margin >= ready) {
      ready = tasks_[last].time.end + order_.after_task;
    } else {
      last = no_id;
    }
    // Many traces do not say what a stream waits for. Work that starts late, just as other work ends, shows
    // it.
    const auto other = last_ended(process, start);
    if (other == no_id || start - ready <= clock_skew) return last;
    if (const auto end = tasks_[other].time.end; end <= ready || start - end > clock_skew + order_.after_task)
      return last;
    awaited_.push_back(other);
    return other;
  }

  void add_task(Id index) {
    const auto& task = tasks_[index];
    auto& process = processes_[timeline_.devices[task.device].process];
    auto& device = devices_[task.device];
    if (task.call != no_id) {
      device.lanes.insert(device.last_lane = lane_of_[timeline_.calls[task.call].thread]);
      lanes_[device.last_lane].last_task = index;
    }
    const auto binding = find_what_task_awaits(task, process);

    // The edge that it waited for keeps its whole delay. Any other would add the usual one.
    node_of_[index] =
        add_node({.readback = task.readback, .length = static_cast<double>(task.time.length())});
    Time latency = 0;
    const auto add = [&](Id from, Time ready, Time usual, bool binds) {
      const auto delay = task.time.start - ready;
      if (binds) latency = drivers_part(delay, task.readback);
      add_edge(from, binds ? latency : drivers_part(std::min(usual, delay), task.readback),
               binds ? 0 : delay - usual);
    };
    add(device.last_lane == no_id ? 0 : lanes_[device.last_lane].node_at(task.launched), task.launched,
        order_.after_launch, binding == no_id);
    // Nothing says how long before its start work without a call was launched.
    if (task.call == no_id && binding != no_id) graph_.edges.back().slack = static_cast<double>(max_time);
    for (const auto other : awaited_)
      add(node_of_[other], tasks_[other].time.end, order_.after_task, other == binding);

    if (task.readback != no_id)
      graph_.reads[task.readback] = {.kernels_before = device.kernels,
                                     .transfer = latency + task.time.length()};
    if (task.is_kernel) ++device.kernels;
    graph_.devices[task.device].start = std::min(graph_.devices[task.device].start, task.launched);
    keep_if_later(last_of_stream_[task.stream], index);
    if (task.call != no_id) keep_if_later(last_of_call_[task.call], index);
    process.busy_streams.insert(task.stream);
    auto& ends = process.tasks_by_end;
    ends[task.time.end] = index;
    while (ends.size() > 1 && std::next(ends.begin())->first < task.launched - clock_skew)
      ends.erase(ends.begin());
  }

  void keep_if_later(Id& last, Id task) const {
    if (last == no_id || tasks_[task].time.end >= tasks_[last].time.end) last = task;
  }

  // Fills `awaited_` for a call that only waits.
  void find_what_wait_awaits(Id index) {
    const auto& call = timeline_.calls[index];
    const auto [start, end] = call.time;
    auto& process = process_of_thread(call.thread);
    await_dependencies(index, end);
    if (waits_for_whole_device(timeline_.names[call.name])) {
      for (const auto stream : std::exchange(process.busy_streams, {})) await(last_of_stream_[stream], end);
    }
    if (!call.dependencies_known) await(lane(call.thread).last_task, end);
    // Where that does not explain the call's length, it waited for whatever ended last.
    const auto last = last_awaited();
    const auto explained = last == no_id ? start : std::max(start, tasks_[last].time.end);
    const auto other = last_ended(process, end);
    if (other == no_id) return;
    const bool knows_nothing = last == no_id && !call.dependencies_known;
    if (knows_nothing || tasks_[other].time.end > explained + clock_skew) awaited_.push_back(other);
  }

  // Fills `awaited_` for a call that launched `task`, if it blocks.
  void find_what_copy_awaits(const Call& call, Id task) {
    const auto readback = tasks_[task].readback;
    if (call.kind == CallKind::blocking_copy && readback != no_id) return awaited_.push_back(task);
    if (call.kind == CallKind::blocking_copy) return await(task, call.time.end);
    // CUDA copies to pageable memory before it returns, whatever the function is called.
    if (call.kind != CallKind::async_copy || readback == no_id || tasks_[task].time.end > call.time.end)
      return;
    const auto memory = timeline_.readbacks[readback].memory;
    if (memory != Memory::pinned && memory != Memory::shared) awaited_.push_back(task);
  }

  // The first wait that ends with a read of its own thread is there for that read.
  Id readback_of_wait(const Call& wait, Id last) {
    const auto& task = tasks_[last];
    if (task.readback == no_id || task.call == no_id) return no_id;
    const auto& read = timeline_.calls[task.call];
    if (read.kind != CallKind::async_copy || lane_of_[read.thread] != lane_of_[wait.thread] ||
        has_wait_[task.readback])
      return no_id;
    has_wait_[task.readback] = true;
    if (wait.time.start <= std::max(task.time.end, read.time.end + clock_skew))
      graph_.reads[task.readback].waited_for = true;
    return task.readback;
  }

  void add_return(Id index) {
    const auto& call = timeline_.calls[index];
    const auto [start, end] = call.time;
    auto& own = lane(call.thread);
    if (start < own.held_until && end <= own.held_until) return;  // the driver's call inside the runtime's
    awaited_.clear();
    auto readback = no_id;
    if (call.kind == CallKind::wait) {
      find_what_wait_awaits(index);
      if (!awaited_.empty()) readback = readback_of_wait(call, last_awaited());
    } else if (const auto task = last_of_call_[index]; task != no_id && call.kind != CallKind::launch) {
      find_what_copy_awaits(call, task);
      readback = tasks_[task].readback;
      if (readback != no_id && !awaited_.empty()) graph_.reads[readback].waited_for = true;
    }
    if (awaited_.empty() && readback == no_id) return;

    const auto done = awaited_.empty() ? start : std::clamp(tasks_[last_awaited()].time.end, start, end);
    const auto latency = drivers_part(end - done, readback);
    const auto blocked = awaited_.empty() ? 0 : std::max<Time>(0, end - start - enqueue_time_);
    const auto node =
        add_node({.readback = readback, .is_return = true, .blocked = static_cast<double>(blocked)});
    add_edge(own.node, latency, done - start);
    for (const auto task : awaited_) add_edge(node_of_[task], latency, done - tasks_[task].time.end);
    own.node_before = std::exchange(own.node, node);
    own.held_until = end;
    if (readback == no_id) return;
    auto& read = graph_.reads[readback];
    read.held += end - start;
    // A call that does not block runs beside the device.
    read.transfer = awaited_.empty() ? std::max(read.transfer, latency) : read.transfer + latency;
  }

  void mark(const StepBoundary& boundary) {
    boundary.milestone->push_back({lane(boundary.thread).node, boundary.time});
    if (const auto last = last_ended(process_of_thread(boundary.thread), max_time); last != no_id)
      boundary.milestone->push_back({node_of_[last], tasks_[last].time.end});
  }

  void mark_ends() {
    for (const auto last : last_of_stream_)
      graph_.devices[tasks_[last].device].end.push_back({node_of_[last], tasks_[last].time.end});
    for (Id device = 0; device < devices_.size(); ++device) {
      for (const auto own : devices_[device].lanes)
        graph_.devices[device].end.push_back({lanes_[own].node, lanes_[own].end});
    }
    for (Id index = 0; index < graph_.reads.size(); ++index) {
      auto& read = graph_.reads[index];
      read.kernel_follows = read.kernels_before < devices_[timeline_.readbacks[index].device].kernels;
    }
  }

  const Timeline& timeline_;
  const LaunchOrder order_;
  const std::vector<Task>& tasks_;
  const std::vector<Id> calls_;
  const std::vector<Id> lane_of_;
  const Time enqueue_time_;
  std::vector<Dependency> dependencies_;
  std::vector<StepBoundary> boundaries_;

  std::vector<Lane> lanes_;
  std::vector<Device> devices_;
  std::map<Id, Process> processes_;
  std::vector<Id> node_of_;         // each task
  std::vector<Id> last_of_call_;    // the task that ends last, of those added so far
  std::vector<Id> last_of_stream_;  // likewise
  std::vector<bool> has_wait_;      // for each readback
  std::vector<Id> awaited_;         // the tasks of the node being added
  ProgramGraph graph_;
};

}  // namespace

ProgramGraph graph_of(const Timeline& timeline) { return GraphBuilder(timeline).build(); }

}  // namespace readbench::inspect
