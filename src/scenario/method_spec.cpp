#include "scenario/method_spec.hpp"

#include <fmt/format.h>

#include "base/shell.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

// Whether the program has passes of its own after the read.
bool has_own_passes(const Scenario& s) {
  const ReadMethod& method = s.method;
  if (method.direction != Direction::to_host) return false;
  if (s.workload.on_mesh()) return true;
  const bool lands_as_sent = method.strategy == Strategy::strip_after || method.strategy == Strategy::direct;
  // A card's reader drops the padding of rows as it copies.
  return lands_as_sent && !s.workload.arrives_packed() &&
         (s.workload.order == Order::tile || !s.device.soft());
}

}  // namespace

Scenario changed_by(Scenario scenario, const MethodSpec& spec) {
  ReadMethod& method = scenario.method;
  method.strategy = spec.strategy.value_or(method.strategy);
  method.mode = spec.mode.value_or(method.mode);
  method.kernel = spec.kernel.value_or(method.kernel);
  method.pages = spec.pages.value_or(method.pages);
  method.to = spec.to.value_or(method.to);
  method.host_memory = spec.host_memory.value_or(method.host_memory);
  method.direction = spec.direction.value_or(method.direction);

  if (scenario.runtime != Runtime::tt_metal && is_ttnn_call(method.strip)) method.strip = StripPass::plain;
  method.strip = spec.strip.value_or(method.strip);

  const bool kept = method.host_memory != HostMemory::pageable || method.mode == Mode::graph ||
                    method.strategy == Strategy::direct || method.direction == Direction::to_device;
  method.dest = spec.dest.value_or(kept ? Dest::reused : method.dest);

  // Block floats cannot be stripped without being decoded.
  if (scenario.workload.encoded() && !scenario.converts() && !spec.strategy)
    method.strategy = Strategy::padded;
  return scenario;
}

std::vector<std::string> method_assumptions(const Scenario& scenario, const MethodSpec& known) {
  const ReadMethod& method = scenario.method;
  const bool on_card = scenario.runtime == Runtime::tt_metal;
  std::vector<std::string> phrases;
  const auto add = [&](bool assumed, const std::string& phrase) {
    if (assumed) phrases.push_back(phrase);
  };
  add(!known.to && scenario.converts(), "you need " + host_type_names(method.to) + " (--to)");
  if (is_ttnn_call(method.strip)) {
    add(!known.strip, "you call ttnn.to_torch (--strip)");
    add(!known.dest && is_reused(method.dest), "a host tensor that you keep (--dest)");
    return phrases;
  }
  add(!known.dest, is_reused(method.dest)        ? "buffers that you keep (--dest)"
                   : method.dest == Dest::vector ? "new vectors for each frame (--dest)"
                                                 : "a new buffer for each frame (--dest)");
  add(!known.strip && has_own_passes(scenario), "a plain loop after the read (--strip)");
  add(!known.mode && scenario.workload.commands() > 1,
      on_card ? "a command for each core (--mode)" : "a wait for each copy (--mode)");
  add(!known.kernel && on_card && method.strategy != Strategy::direct, "memcpy (--kernel)");
  add(!known.host_memory && !on_card, host_memory_names(method.host_memory) + " memory (--host-memory)");
  return phrases;
}

std::string flags_of(const Scenario& scenario) {
  const ReadMethod& method = scenario.method;
  const ReadMethod usual;
  std::string flags = flags_of(scenario.workload) + " --device " + scenario.device.text();
  const auto add = [&](bool needed, std::string_view flag, const std::string& value) {
    if (needed) flags += fmt::format(" {} {}", flag, shell_quoted(value));
  };
  add(method.strategy != usual.strategy, "--strategy", strategy_names(method.strategy));
  add(method.mode != usual.mode, "--mode", mode_names(method.mode));
  add(method.kernel != usual.kernel, "--kernel", method.kernel);
  add(method.pages != usual.pages, "--pages", pages_names(method.pages));
  add(is_ttnn_call(method.strip) || has_own_passes(scenario), "--strip", strip_pass_names(method.strip));
  add(scenario.converts() || scenario.workload.encoded(), "--to", host_type_names(method.to));
  add(method.dest != usual.dest, "--dest", dest_names(method.dest));
  add(method.host_memory != usual.host_memory, "--host-memory", host_memory_names(method.host_memory));
  add(method.direction != usual.direction, "--direction", direction_names(method.direction));
  if (const auto& rate = scenario.share.link_rate)
    add(true, "--link-rate", fmt::format("{}GB/s", *rate / 1e9));
  if (const auto& cost = scenario.share.command_seconds)
    add(true, "--command-cost", fmt::format("{}us", *cost * 1e6));
  return flags;
}

}  // namespace readbench
