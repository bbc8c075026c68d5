// What the fuzzer and the tests of damaged files do with a trace's bytes.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "inspect/chrome_writer.hpp"
#include "inspect/inspection_data.hpp"
#include "inspect/trace_reader.hpp"
#include "inspect/wording.hpp"
#include "results/csv_writer.hpp"

namespace readbench::inspect {

// Throws UsageError for bytes that are refused, and std::logic_error for figures that cannot be right.
inline void read_trace_bytes(std::string_view bytes) {
  const auto timeline = parse_trace(bytes);
  const auto inspection = inspection_of(timeline);
  const auto require_possible = [&](const Totals& totals, double gain) {
    for (const double time : {totals.wait, totals.copy, totals.idle, gain}) {
      if (std::isnan(time) || time < 0) throw std::logic_error("a time is below zero");
    }
    if (gain > inspection.seconds * 1.000001) throw std::logic_error("a gain is longer than the trace");
  };
  require_possible(inspection.readbacks, inspection.gain);
  for (const auto& site : inspection.sites) {
    require_possible(site.totals, site.gain.value_or(0));
    if (how(site).empty()) throw std::logic_error("a cause has no fix");
  }
  if (Replay(*inspection.graph, std::vector<ReadChange>(timeline.readbacks.size())).gain() != 0)
    throw std::logic_error("a replay without a fix is not as long as the trace");

  const auto document = inspection_document(inspection, "trace");
  if ((document.text() + document.markdown()).find('\x1B') != std::string::npos)
    throw std::logic_error("a name can steer the terminal");
  inspection_page_data(timeline, inspection, "trace");
  inspection_json(inspection, "inspect", "trace");
  for (const auto& rows : inspection_rows(inspection, {})) measurement_csv_rows(rows);
  chrome_trace_text(timeline);
}

}  // namespace readbench::inspect
