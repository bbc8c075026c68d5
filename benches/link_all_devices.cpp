// What do several devices deliver together?
#include <algorithm>
#include <memory>
#include <utility>

#include "base/units.hpp"
#include "base/zones.hpp"
#include "benches/device_job.hpp"
#include "benches/link_at_once.hpp"
#include "dispatch/backends/loader.hpp"

namespace readbench {
namespace {

// The nearest CPU that is not taken. Where all are, threads share one, which the harness warns of.
int free_cpu(const Plan& plan, const std::vector<int>& taken) {
  const auto cpus = plan.cpus_for(plan.reader_cpus.size() + plan.spare_cpus.size());
  return std::ranges::min(cpus, {}, [&](int cpu) { return std::ranges::count(taken, cpu); });
}

// Only one thread at a time may use a track of a trace, so the devices' own zones are left out.
Nanoseconds run_untraced(Team& team, const Team::Job& job) {
  struct Pause {
    zones::Sink* sink = zones::active_sink.load();
    ~Pause() { set_trace_sink(sink); }
  } const pause;
  set_trace_sink(nullptr);
  return team.run(job);
}

}  // namespace

std::vector<DeviceName> devices_of_link(const Case& measured) {
  const DeviceName own = measured[axis::device];
  auto [all, devices] = measured[axis::other_devices];
  const std::size_t count = all ? count_devices(own.backend) : 0;
  for (std::size_t index = 0; index < count; ++index) devices.push_back({own.backend, index});
  std::erase(devices, own);
  devices.insert(devices.begin(), own);
  return devices;
}

Operation link_on_all_devices(CaseSetup& setup) {
  RunContext& context = setup.resources().context();
  const std::size_t bytes = setup[axis::bytes];
  const auto names = devices_of_link(setup.measured());
  setup.device({});
  setup.note("timer", "none");
  std::vector<DeviceJob> copies;
  std::vector<int> cpus;
  for (const DeviceName& name : names) {
    const Case like = setup.measured().with(axis::device, name);
    cpus.push_back(free_cpu(context.plan_for(like), cpus));
    copies.push_back(link_copy(setup, like, *context.runtime_device(name), "output"));
  }
  Team& team = setup.team_on(cpus);
  const Team::Job job = [copies](std::size_t member) {
    time_request(*copies[member].device, *copies[member].request);
  };

  return {.prepare =
              [copies, &resources = setup.resources()] {
                const Pattern pattern = resources.next_pattern();
                for (const DeviceJob& copy : copies) {
                  copy.device->set_timing(untimed_device);
                  copy.prepare(pattern);
                }
              },
          .run =
              [job, &team](Stopwatch& watch) {
                zones::zone(zones::Track::reader, "copies",
                            [&] { watch.lap(Stage::device, run_untraced(team, job)); });
              },
          .verify =
              [copies] {
                std::size_t checked = 0;
                for (const DeviceJob& copy : copies) checked += copy.verify();
                return checked;
              },
          .report =
              [names, bytes, &team](StepRows& rows) {
                for (std::size_t member = 0; member < names.size(); ++member)
                  rows.add(names[member].text('-') + "(GB/s)",
                           ratio_of(bytes, to_seconds(team.time_of(member))) / 1e9);
                rows.add("devices", names.size());
              },
          .summarize = median_figures,
          .stages = {Stage::device},
          .traffic = Traffic{names.size() * bytes, names.size() * bytes}};
}

}  // namespace readbench
