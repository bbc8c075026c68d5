// What the user says of how they read, and what is assumed of the rest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenario/scenario.hpp"

namespace readbench {

// Empty where nothing was said.
struct MethodSpec {
  std::optional<Strategy> strategy;
  std::optional<Mode> mode;
  std::optional<std::string> kernel;
  std::optional<Pages> pages;
  std::optional<StripPass> strip;
  std::optional<HostType> to;
  std::optional<Dest> dest;
  std::optional<HostMemory> host_memory;
  std::optional<Direction> direction;
};

// The source's scenario, changed as `spec` says. What follows from that changes with it: a buffer that is
// pinned, or that a graph holds, is one that the program keeps.
Scenario changed_by(Scenario scenario, const MethodSpec& spec);

// A phrase for each part of the scenario's method that matters to it, and that `known` does not hold.
std::vector<std::string> method_assumptions(const Scenario& scenario, const MethodSpec& known);

// Flags that give this scenario to any question. They need no quoting in a shell, unless a kernel's path
// does.
std::string flags_of(const Scenario& scenario);

}  // namespace readbench
