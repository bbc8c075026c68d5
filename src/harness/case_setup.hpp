// What a benchmark builds its Operation from. The CaseSetup notes what it hands out, so that the harness can
// report where each thread and buffer really was.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dispatch/soft_device.hpp"
#include "harness/axes.hpp"
#include "harness/run_context.hpp"
#include "host/team.hpp"
#include "hugepage/pattern.hpp"
#include "scenario/device_image.hpp"

namespace readbench {

// What the arms of one measurement share. With a buffer each, identical arms would differ by where it lies.
class SharedResources {
 public:
  SharedResources(RunContext& context, std::span<const Case> cases) : context_(context), cases_(cases) {}
  ~SharedResources();
  SharedResources(const SharedResources&) = delete;
  SharedResources& operator=(const SharedResources&) = delete;

  [[nodiscard]] RunContext& context() const { return context_; }
  [[nodiscard]] std::span<const Case> cases() const { return cases_; }

  [[nodiscard]] bool empty() const { return things_.empty(); }

  // The one thing under `key`, made from `arguments` when it is first asked for.
  template <class Thing, class... Arguments>
  Thing& shared(const std::string& key, Arguments&&... arguments) {
    auto& place = places_[key];
    if (place == nullptr)
      place = things_.emplace_back(std::make_shared<Thing>(std::forward<Arguments>(arguments)...)).get();
    return *static_cast<Thing*>(place);
  }

  // One count for all arms, so that none can pass on the bytes that another left behind.
  Pattern next_pattern() { return pattern_ = pattern_.next(); }

 private:
  RunContext& context_;
  std::span<const Case> cases_;
  std::vector<std::shared_ptr<void>> things_;
  std::map<std::string, void*> places_;
  Pattern pattern_;
};

// What a case was given.
struct UsedResources {
  std::function<Placement()> source;
  std::vector<Destination*> destinations;  // the output first
  const Team* team = nullptr;
  bool runtime = false;  // a device's or a library's, whose threads work beside the measuring thread
  std::map<std::string, std::string> facts;  // for config_params
};

// Answers CaseSetup::kernel().
using KernelPicker = std::function<const Kernel&(Role role, const Case& stand_in, const CaseSetup& asker)>;

class CaseSetup {
 public:
  CaseSetup(SharedResources& resources, Case measured, KernelPicker pick_kernel);

  template <class Value>
  [[nodiscard]] Value operator[](const Axis<Value>& axis) const {
    return case_[axis];
  }

  // The most that any arm asks for on this axis.
  [[nodiscard]] std::size_t largest(const Axis<std::size_t>& axis) const;

  [[nodiscard]] const Case& measured() const { return case_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] SharedResources& resources() const { return resources_; }
  [[nodiscard]] const UsedResources& used() const { return used_; }
  [[nodiscard]] const DeviceInfo& device_info() const {
    return resources_.context().device_info(case_[axis::device]);
  }

  // Refuses at once what cannot fit, rather than after touching gigabytes. Only the first arm's call counts,
  // since the others share its buffers. Each buffer is checked again as it is made.
  void expect_memory(std::size_t bytes) const;

  // Each of these follows the case's axes, is shared with the arms that ask for the same, and throws
  // Unavailable.
  std::span<std::byte> source(std::size_t bytes);
  Destination& destination(std::size_t bytes, const std::string& role = "output");
  DeviceImage& tensor(const Workload& workload, std::size_t part = 0);  // a mesh has one of each for a device
  SoftDevice& soft_device(RingSizes rings, std::size_t part = 0);
  Team& team(std::size_t threads);

  // For an operation that also drives another device, or another kind of memory: the buffer that `like` would
  // get, and a team on these CPUs, of which the first is the measuring thread's.
  Destination& destination(const Case& like, std::size_t bytes, const std::string& role);
  Team& team_on(const std::vector<int>& cpus);

  // How many threads can run at once, and the CPUs for so many of a library's own.
  [[nodiscard]] std::size_t usable_threads() const;
  std::vector<int> cpus_for_library(std::size_t threads);

  // For one that gets its memory by itself. It is asked after the last sample.
  void report_source(std::function<Placement()> placement) { used_.source = std::move(placement); }

  // Two threads, which share a CPU where there is only one.
  Team& pair();

  // The case's device. Only `soft` has use for the sizes. set_timing() belongs in `prepare`, as arms share
  // it.
  Device& device(RingSizes rings);
  [[nodiscard]] Timing timing() const { return {case_[axis::timing], case_[axis::fence] == Fence::on}; }

  // The case's kernel for that role. `auto` races the kernels on `stand_in`, a case that does such work
  // alone.
  KernelFunction kernel(Role role, const Case& stand_in);

  void note(const std::string& fact, const std::string& value) { used_.facts[fact] = value; }

 private:
  void note_device(const DeviceInfo& device);

  SharedResources& resources_;
  Case case_;
  Plan plan_;
  UsedResources used_;
  KernelPicker pick_kernel_;
};

}  // namespace readbench
