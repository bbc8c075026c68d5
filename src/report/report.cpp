#include "report/report.hpp"

#include "base/error.hpp"
#include "report/page.hpp"
#include "report/report_data.hpp"

namespace readbench {

void require_report_page() {
  if (!report_page().empty()) return;
  throw Unavailable("this readbench was built without Chart.js 3, which a report embeds",
                    {"install it:        sudo apt-get install libjs-chart.js",
                     "then build again:  cmake -B build -DREADBENCH_REPORT=ON && cmake --build build"});
}

std::string page_showing(std::string_view json) {
  require_report_page();
  const auto page = report_page();
  const auto mark = page.find(report_data_mark);
  std::string html(page.substr(0, mark));
  // Only markup can end a script element, and JSON has a < nowhere but in a string.
  for (const char c : json) html += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  html += page.substr(mark + report_data_mark.size());
  return html;
}

std::string report_html(std::span<const Run> runs, std::span<const UnreadRun> unread) {
  return page_showing(report_data(runs, unread));
}

}  // namespace readbench
