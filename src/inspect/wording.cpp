#include "inspect/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "advice/fixes.hpp"
#include "base/shell.hpp"
#include "base/units.hpp"
#include "inspect/call_sites.hpp"

namespace readbench::inspect {
namespace {

std::string_view phrase_for(Cause cause) {
  if (cause == Cause::sync) return "the host waits for a read when it could go on";
  if (cause == Cause::commands) return "many reads, each with a fixed cost";
  return cause == Cause::destination ? "large reads into pageable or new memory"
                                     : "large reads that take as long as their bytes do";
}

std::string burst_phrase(const Burst& burst) {
  const auto size = (burst.equal_sizes ? "" : "about ") + format_size(burst.read_bytes());
  if (burst.memory == Memory::unified)
    return counted(burst.reads, "migration") + " of " + size + " of unified memory";
  auto text = counted(burst.reads, burst.blocking ? "blocking read" : "asynchronous read") + " of " + size;
  if (burst.rows > 1 && burst.pitch > burst.bytes / burst.rows)
    text += fmt::format(" at a pitch of {} B", format_count(burst.pitch));
  if (burst.faults) return text + " into new pages";
  if (burst.memory == Memory::pageable) return text + " into pageable memory";
  return burst.memory == Memory::pinned ? text + " into pinned memory" : text;
}

// The change that the replay made.
std::string fix_phrase(const JudgedSite& site) {
  if (site.cause == Cause::sync) return "Not waiting for it";
  if (site.cause == Cause::link) return "Reading half the bytes";
  const auto rate =
      fmt::format("{} {}", site.rate_seen ? "the trace's own" : "an assumed", format_rate(site.rate));
  if (site.cause == Cause::destination) return "Reading at " + rate;
  return site.typical.faults ? "One read in their place" : "One read in their place, at " + rate + ",";
}

std::string gain_phrase(const Inspection& inspection, double gain) {
  return fmt::format("{} ({})", format_seconds(gain), format_percent(inspection.share(gain)));
}

// Empty where the device is hardly idle after the site.
std::string idle_sentence(const Inspection& inspection, const Site& site) {
  if (inspection.share(std::max(site.queued_idle, site.host_idle)) < least_share) return "";
  if (site.queued_idle > site.host_idle) {
    return fmt::format(
        " The device then idles for {} with its next kernel already launched, so it waits for something "
        "else.",
        format_seconds(site.queued_idle));
  }
  return fmt::format(" The device then idles for {} in all, while the host {}.",
                     format_seconds(site.host_idle),
                     site.host_work.empty() ? "does its own work" : "runs " + site.host_work);
}

// The middle of a long name goes.
std::string shortened(std::string name, std::size_t most) {
  if (name.size() <= most) return name;
  auto head = most / 2;
  auto tail = name.size() - (most - head - 3);
  while (head > 0 && (name[head] & 0xC0) == 0x80) --head;
  while ((name[tail] & 0xC0) == 0x80) ++tail;
  return name.replace(head, tail - head, "...");
}

// The file and line are always whole, and only their folders are left out.
std::string name_for_table(const Site& site) {
  if (site.location.empty()) return shortened(site.name, 48);
  return shortened(site.operation.empty() ? site.name : site.operation, 28) + " at " +
         site.location.substr(site.location.rfind('/') + 1);
}

constexpr std::size_t most_rows = 5;
constexpr std::size_t most_explained = 2;

std::vector<TableRow> site_table(const Inspection& inspection) {
  std::vector<TableRow> rows{
      {"#", inspection.several_places ? "site @process:device" : "site", "reads", "bytes", "gain", "cause"}};
  for (const auto& site : std::span(inspection.sites).first(std::min(most_rows, inspection.sites.size()))) {
    const auto place = inspection.several_places ? fmt::format(" @{}:{}", site.process, site.device) : "";
    rows.push_back({std::to_string(rows.size()), name_for_table(site) + place,
                    format_count(site.totals.count), format_size(site.totals.bytes),
                    format_percent(inspection.share(site.gain.value_or(0))), cause_names(site.cause)});
  }
  return rows;
}

void explain_site(Document& document, const Inspection& inspection, std::size_t index,
                  std::string_view trace) {
  const auto& site = inspection.sites[index];
  document.gap();
  document.paragraph(fmt::format("Site {}: {}", index + 1, site_label(inspection, site)));
  document.detail(finding(inspection, site));
  if (site.cause == Cause::none) return;
  document.detail("Fix: " + how(site));
  if (site.cause == Cause::sync || site.typical.memory == Memory::unified) return;
  document.figure(fmt::format("  To measure it: readbench diagnose --from {} --site {}",
                              shell_quoted(std::string(trace)), index + 1));
}

}  // namespace

std::vector<std::string> headline(const Inspection& inspection) {
  if (!inspection.graph) return {"Nothing was recorded."};
  if (inspection.sites.empty()) return {"No readback: the trace has no copy from a device to the host."};
  const auto share = format_percent(inspection.share(inspection.gain));
  const auto length = format_seconds(inspection.seconds);
  if (inspection.bottleneck == Cause::none)
    return {"No readback matters.",
            fmt::format("Fixing them all would win {} of the trace's {}.", share, length)};
  std::vector sentences{fmt::format("Fixing the readbacks would win {} of the trace: {} becomes {}.", share,
                                    length, format_seconds(inspection.seconds - inspection.gain))};
  if (const auto& step = inspection.step; step && step->gain >= least_share * step->time) {
    sentences.push_back(fmt::format("A step of {} becomes {}.", format_seconds(step->time),
                                    format_seconds(step->time - step->gain)));
  }
  sentences.push_back(fmt::format("The main cause is {}: {}.", cause_names(inspection.bottleneck),
                                  phrase_for(inspection.bottleneck)));
  return sentences;
}

std::vector<std::string> remarks(const Inspection& inspection) {
  std::vector<std::string> sentences;
  const auto& reads = inspection.readbacks;
  const auto& uploads = inspection.uploads;
  if (reads.count > 0) {
    sentences.push_back(fmt::format("In all, the device took {} to copy {} in {}.",
                                    format_seconds(reads.copy), format_size(reads.bytes),
                                    counted(reads.count, "readback")));
  }
  if (uploads.copy > reads.copy && inspection.share(uploads.copy) >= least_share) {
    sentences.push_back(fmt::format("Uploads take longer than readbacks: {} for {} in {}.",
                                    format_seconds(uploads.copy), format_size(uploads.bytes),
                                    counted(uploads.count, "transfer")));
  }
  return sentences;
}

std::string site_label(const Inspection& inspection, const Site& site) {
  // PyTorch's name for a frame has the line already.
  const bool add_line = !site.location.empty() && site.location != location_in_frame(site.function);
  auto name = add_line ? site.name + " at " + site.location : site.name;
  if (!inspection.several_places) return name;
  return fmt::format("{} ({}device {})", name, site.process.empty() ? "" : "process " + site.process + ", ",
                     site.device);
}

std::string finding(const Inspection& inspection, const JudgedSite& site) {
  auto text = site.bursts == 1 ? fmt::format("It makes {}.", burst_phrase(site.typical))
                               : fmt::format("It runs {} times, typically with {}.",
                                             format_count(site.bursts), burst_phrase(site.typical));
  if (site.cause == Cause::sync || site.cause == Cause::none) text += idle_sentence(inspection, site);
  if (!site.gain) return text;
  const auto gain = gain_phrase(inspection, *site.gain);
  if (site.cause == Cause::none)
    return text + fmt::format(" Fixing the reads would win {}.", *site.gain > 0 ? "only " + gain : "nothing");
  if (site.gain_with_others > 2 * *site.gain) {
    return text + fmt::format(
                      " Fixed alone it would win {}, since the host would then wait for other reads. Fixed "
                      "with them, it adds {}.",
                      gain, gain_phrase(inspection, site.gain_with_others));
  }
  return text + fmt::format(" {} would win {}.", fix_phrase(site), gain);
}

std::string how(const JudgedSite& site) {
  if (site.cause == Cause::none) return "Leave it as it is.";
  if (site.typical.memory == Memory::unified) {
    return "Before the host touches the memory, call cudaMemPrefetchAsync for all of it, with the CPU as its "
           "destination.";
  }
  return advice_for(site.cause, scenario_of(site.typical, site.runtime).scenario).how;
}

Document inspection_document(const Inspection& inspection, std::string_view trace) {
  Document document;
  if (!inspection.cut_short.empty()) document.paragraph(inspection.cut_short);
  document.headline(join(headline(inspection), " "));
  const auto& sites = inspection.sites;
  if (!sites.empty()) {
    document.gap();
    document.table(site_table(inspection), "rlrrrl");
    if (sites.size() > most_rows)
      document.detail(
          fmt::format("And {}; --json lists them all.", counted(sites.size() - most_rows, "more site")));
  }
  for (std::size_t index = 0; index < std::min(sites.size(), most_explained); ++index) {
    if (index == 0 || sites[index].cause != Cause::none) explain_site(document, inspection, index, trace);
  }
  auto closing = remarks(inspection);
  closing.insert(closing.end(), inspection.notes.begin(), inspection.notes.end());
  if (closing.empty()) return document;
  document.gap();
  document.paragraph(join(closing, " "));
  return document;
}

}  // namespace readbench::inspect
