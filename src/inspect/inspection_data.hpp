// An inspection for other programs: JSON, and the rows of a result file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inspect/inspection.hpp"
#include "results/step_rows.hpp"

namespace readbench::inspect {

std::string inspection_json(const Inspection& inspection, std::string_view command, std::string_view trace);

// What the page draws, under the key `inspection`: the same with the first sites only, each with its `label`
// and `finding`, and `headline` (as sentences), `remarks`, `site_count` and `worst`. That is the first site's
// worst burst: `at_s` in the trace, its own `length_s`, and tracks of [start, end] in seconds from its start,
// which reach `margin_s` past either end. `launches` and `waits` are its thread's, and `kernels`, `transfers`
// and `readbacks` its device's.
std::string inspection_page_data(const Timeline& timeline, const Inspection& inspection,
                                 std::string_view trace);

// The run file's config_params. It names no host, since a trace may come from anywhere.
std::string inspection_config(const Inspection& inspection, std::string_view command,
                              std::string_view version, std::string_view commit);

// The step `readbacks`, and `site/NAME` for each site. Their names hold no process id, so that two runs
// match.
std::vector<StepRows> inspection_rows(const Inspection& inspection, Timestamp time);

}  // namespace readbench::inspect
