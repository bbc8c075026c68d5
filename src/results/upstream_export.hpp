// The two further files that tt-metal's dashboards take (docs/gate.md, "export").
#pragma once

#include <string>

#include "results/run.hpp"

namespace readbench {

// `variables` is the process's environment. A fact that neither it nor the run gives is left empty or null.
std::string environment_csv(const Run& run, const TextMap& variables);

// Throws UsageError where a date or the host's name is unknown, since the schema requires them.
std::string complete_run_json(const Run& run, const TextMap& variables);

}  // namespace readbench
