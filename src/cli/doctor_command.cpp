#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/table.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "doctor/checkup.hpp"
#include "results/json_text.hpp"
#include "results/step_rows.hpp"

namespace readbench {
namespace {

std::vector<std::string> modes_of(const DeviceInfo& device) {
  std::vector<std::string> modes;
  modes.reserve(device.modes.size());
  for (const auto mode : device.modes) modes.push_back(mode_names(mode));
  return modes;
}

Json device_json(const DeviceCheck& device) {
  const DeviceInfo& info = device.info;
  Json json{{"name", info.name}, {"available", device.reason.empty()}, {"reason", device.reason}};
  if (!device.reason.empty()) return json;
  json.update(
      {{"model", info.model}, {"driver", info.driver}, {"runtime", info.runtime}, {"timers", Json::array()}});
  for (const auto& [timer, needs_fence] : info.timers)
    json["timers"].push_back({{"name", timer_names(timer)}, {"needs_fence", needs_fence}});
  json["modes"] = modes_of(info);
  if (device.node) json["node"] = *device.node;
  if (device.link) json["link"] = device.link->text();
  return json;
}

Json checkup_json(const Checkup& checkup) {
  Json json{{"format", result_format}, {"command", "doctor"}, {"devices", Json::array()}};
  json["plan"] = {{"reader_cpus", checkup.plan.reader_cpus},
                  {"node", checkup.plan.node},
                  {"remote", checkup.plan.remote}};
  for (const auto& [plan, bytes, accelerators] : checkup.nodes) {
    json["nodes"].push_back({{"node", plan.node},
                             {"reader_cpus", plan.reader_cpus},
                             {"remote", plan.remote},
                             {"accelerators", accelerators}});
  }
  if (!checkup.local) return json;
  const LocalCheckup& local = *checkup.local;
  json["host"] = {
      {"name", local.host.name}, {"cpu_model", local.host.cpu_model}, {"kernel", local.host.kernel}};
  for (const auto& [topic, ok, text, fix] : local.checks) {
    json["checks"].push_back(
        {{"name", topic}, {"ok", ok}, {"finding", text}, {"fix", fix.empty() ? Json() : Json(fix)}});
  }
  json["kernels"] = local.kernels;
  json["library_kernel"] = local.library_kernel;
  for (const auto& device : local.devices) json["devices"].push_back(device_json(device));
  return json;
}

std::string plan_text(const Checkup& checkup) {
  std::vector<TableRow> rows{{"node", "memory", "CPUs", "accelerators"}};
  for (const auto& [plan, bytes, accelerators] : checkup.nodes) {
    rows.push_back({std::to_string(plan.node), format_size(bytes),
                    (plan.remote ? "none; nearest " : "") + format_id_list(plan.reader_cpus),
                    join(accelerators, " ")});
  }
  const Plan& plan = checkup.plan;
  const auto sentence =
      fmt::format("Plan: memory on node {}; threads take CPUs {}{}", plan.node,
                  fmt::join(plan.reader_cpus, " "), plan.remote ? ", which are on another node" : "");
  return wrap(sentence, "  ") + "\n" + format_table(rows, "rrll");
}

std::string device_text(const DeviceCheck& device) {
  if (!device.reason.empty()) return "not available: " + device.reason;
  const DeviceInfo& info = device.info;
  std::vector<std::string> timers;
  timers.reserve(info.timers.size());
  for (const auto& [timer, needs_fence] : info.timers)
    timers.push_back(timer_names(timer) + (needs_fence ? " (needs a fence)" : " (no fence)"));
  std::vector<std::string> parts{info.model, "modes " + join(modes_of(info), ", ")};
  if (!timers.empty()) parts.push_back("timers " + join(timers, ", "));
  if (!info.driver.empty()) parts.push_back("driver " + info.driver);
  if (!info.runtime.empty()) parts.push_back("runtime " + info.runtime);
  if (device.node) parts.push_back(fmt::format("at {} on node {}", info.bus_address, *device.node));
  if (device.link) parts.push_back("PCIe " + device.link->text());
  return join(parts, "; ");
}

std::string checkup_text(const Checkup& checkup) {
  if (!checkup.local) return plan_text(checkup);
  const auto& [host, checks, kernels, library_kernel, devices] = *checkup.local;
  std::vector<TableRow> rows;
  for (const auto& [topic, ok, text, fix] : checks) {
    rows.push_back({ok ? "ok" : "WARN", topic, text});
    if (!fix.empty()) rows.push_back({"", "", "  " + fix});
  }
  std::string text = fmt::format("Host: {}, Linux {}, {}{}\n", host.cpu_model, host.kernel, host.libc,
                                 host.virtual_machine ? ", a virtual machine" : "");
  text += plan_text(checkup) + "\n" + format_table(rows, "lll") + "\n";
  text +=
      wrap(fmt::format("Kernels: {}. For large copies, library is {}.", join(kernels, ", "), library_kernel),
           "  ");
  text += "\n\nDevices:\n";
  for (const auto& device : devices)
    text +=
        fmt::format("  {:<9} {}\n", device.info.name, wrap(device_text(device), std::string(12, ' '), 88));
  return text;
}

Exit doctor(const Arguments& arguments) {
  const Checkup checkup = check_up(placement_from(arguments), arguments.text("--topology"));
  print_result(arguments.has("--json") ? json_document(checkup_json(checkup)) : checkup_text(checkup));
  return Exit::done;
}

}  // namespace

Command doctor_command() {
  const Flags own{{"--topology", "FILE", "Print the plan for another machine, from its `lstopo --of xml`"},
                  {"--json", "", "Print one JSON object"}};
  return {"doctor", "What can this host measure, and how do I fix what it can't?",
          joined({own, placement_flags()}), doctor};
}

}  // namespace readbench
