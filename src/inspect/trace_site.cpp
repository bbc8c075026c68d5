#include "inspect/trace_site.hpp"

#include <fmt/format.h>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/units.hpp"
#include "inspect/trace_reader.hpp"
#include "inspect/wording.hpp"

namespace readbench::programs {
namespace {

std::string caveat_for(const Inspection& inspection, const Site& site) {
  if (site.cause == Cause::none) {
    return fmt::format("In the trace this site does not matter: the bound on a fix is {} of it.",
                       format_share(inspection.share(site.totals.gain)));
  }
  if (site.cause != Cause::sync) return "";
  return fmt::format(
      "In the trace this site's cost is a sync: of the {} that it loses, a faster copy could give back only "
      "{}. {}",
      format_seconds(site.totals.gain), format_seconds(site.transfer_gain), how(site));
}

}  // namespace

TraceSite read_trace_site(const std::filesystem::path& file, std::size_t number) {
  const auto inspection = inspect(read_trace(file));
  const auto name = printable(file.string());
  if (inspection.sites.empty())
    throw UsageError(name + " has no readback to measure",
                     {"describe one with --shape, or give another trace"});
  if (number == 0 || number > inspection.sites.size()) {
    throw UsageError(
        fmt::format("{} has {}, and no site {}", name, counted(inspection.sites.size(), "call site"), number),
        {"list them: readbench inspect " + name});
  }
  const auto& site = inspection.sites[number - 1];
  const auto sourced = scenario_of(site.typical, site.runtime);
  return {printable(site_label(inspection, site)),
          site.cause,
          sourced,
          site.backend,
          flags_of_burst(site.typical, site.runtime),
          sourced.assumed,
          caveat_for(inspection, site)};
}

}  // namespace readbench::programs
