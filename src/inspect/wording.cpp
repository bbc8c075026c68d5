#include "inspect/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/units.hpp"

namespace readbench::programs {
namespace {

std::size_t row_of(Cause cause) {
  constexpr std::array causes{Cause::sync, Cause::commands, Cause::destination, Cause::link};
  return std::ranges::find(causes, cause) - causes.begin();
}

// By cause, and then for PyTorch, CUDA, HIP and OpenCL.
constexpr std::array<std::array<std::string_view, 4>, 4> fixes{{
    {"Keep the value on the device: avoid .item(), .tolist(), .cpu() and an if on a tensor in the loop. Or "
     "copy "
     "it to a "
     "pinned tensor with non_blocking=True, queue the next work, and wait on an event when it is needed.",
     "Keep the value on the device. Or cudaMemcpyAsync it to cudaMallocHost memory, launch the next kernels, "
     "and "
     "call cudaEventSynchronize only when it is needed.",
     "Keep the value on the device. Or hipMemcpyAsync it to hipHostMalloc memory, launch the next kernels, "
     "and call "
     "hipEventSynchronize only when it is needed.",
     "Keep the value on the device. Or read it with blocking_read = CL_FALSE, enqueue the next kernels, and "
     "call "
     "clWaitForEvents only when it is needed."},
    {"Join the pieces on the device with torch.cat or torch.stack, and call .cpu() or .tolist() once.",
     "Read once: cudaMemcpy2DAsync for rows at one pitch, or else a kernel that gathers the pieces.",
     "Read once: hipMemcpy2DAsync for rows at one pitch, or else a kernel that gathers the pieces.",
     "Read once: clEnqueueReadBufferRect for rows at one pitch, or else a kernel that gathers the pieces."},
    {"Allocate one tensor with pin_memory=True, keep it, and fill it with copy_(source, non_blocking=True).",
     "Allocate the destination once with cudaMallocHost, and keep it.",
     "Allocate the destination once with hipHostMalloc, and keep it.",
     "Allocate the destination once and keep it. To pin it, map a CL_MEM_ALLOC_HOST_PTR buffer and read into "
     "that."},
    {"Move fewer bytes: slice, reduce or convert on the device first. Or copy on a torch.cuda.Stream of its "
     "own "
     "while kernels run.",
     "Move fewer bytes: pack, reduce or convert on the device first. Or copy on a second stream while "
     "kernels run.",
     "Move fewer bytes: pack, reduce or convert on the device first. Or copy on a second stream while "
     "kernels run.",
     "Move fewer bytes: pack, reduce or convert on the device first. Or read on a second queue while kernels "
     "run."},
}};

constexpr std::array<std::string_view, 4> cause_phrases{
    "the host waits for a read, and the device then waits for the host", "many reads, each with a fixed cost",
    "large reads into pageable or new memory", "large reads that take as long as their bytes do"};

std::string burst_phrase(const Burst& burst) {
  const auto reads = counted(burst.reads, burst.blocking ? "blocking read" : "asynchronous read");
  auto text =
      fmt::format("{} of {}{}", reads, burst.equal_sizes ? "" : "about ", format_size(burst.read_bytes()));
  if (burst.rows > 1 && burst.pitch > burst.bytes / burst.rows)
    text += fmt::format(" at a pitch of {} B", format_count(burst.pitch));
  if (burst.faults) return text + " into new pages";
  if (burst.memory == Memory::pageable) return text + " into pageable memory";
  return burst.memory == Memory::pinned ? text + " into pinned memory" : text;
}

constexpr std::size_t most_rows = 15;
constexpr std::size_t most_explained = 3;

// Both ends of a long name are kept: the operator, and the line and function that called it.
std::string shortened(std::string name) {
  constexpr std::size_t most = 28;
  if (name.size() <= most) return name;
  auto head = std::size_t{10};
  auto tail = name.size() - (most - head - 3);
  while (head > 0 && (name[head] & 0xC0) == 0x80) --head;
  while ((name[tail] & 0xC0) == 0x80) ++tail;
  return name.replace(head, tail - head, "...");
}

std::vector<TableRow> site_table(const Inspection& inspection) {
  std::vector<TableRow> rows{{"#", inspection.several_places ? "site @process:device" : "site", "reads",
                              "bytes", "wait", "copy", "idle", "gain", "cause"}};
  for (const auto& site : std::span(inspection.sites).first(std::min(most_rows, inspection.sites.size()))) {
    const auto& totals = site.totals;
    const auto place = inspection.several_places ? fmt::format(" @{}:{}", site.process, site.device) : "";
    rows.push_back({std::to_string(rows.size()), shortened(site.name) + place, format_count(totals.count),
                    format_size(totals.bytes), format_seconds(totals.wait), format_seconds(totals.copy),
                    format_seconds(totals.idle), format_seconds(totals.gain), cause_names(site.cause)});
  }
  return rows;
}

std::string shell_word(std::string_view text) {
  std::string word(text);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./+-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  replace_all(word, "'", R"('\'')");
  return "'" + word + "'";
}

}  // namespace

std::string format_share(double share) {
  if (share > 0 && share < 0.0005) return "under 0.1%";
  return fmt::format("{:.1f}%", 100 * share);
}

std::string headline(const Inspection& inspection) {
  if (!inspection.used_a_device) {
    return "No readback: the trace shows no work on a device at all. If the program uses one, check that the "
           "profiler's device activity was on.";
  }
  if (inspection.sites.empty()) return "No readback: the trace has no copy from a device to the host.";
  const auto gain = inspection.readbacks.gain;
  const auto bound = fmt::format("{} of the trace ({} of {})", format_share(inspection.share(gain)),
                                 format_seconds(gain), format_seconds(inspection.seconds));
  if (inspection.bottleneck == Cause::none)
    return fmt::format("No readback matters. Fixing them all could win {}, and that is a bound.", bound);
  return fmt::format(
      "Fixing the readbacks could win at most {}. That is a bound, not a forecast. The main cause is {}: {}.",
      bound, cause_names(inspection.bottleneck), cause_phrases.at(row_of(inspection.bottleneck)));
}

std::string totals_sentence(const Inspection& inspection) {
  const auto& all = inspection.readbacks;
  if (all.count == 0) return "";
  return fmt::format("In all, {} of {}: wait {}, copy {}, idle {}.", counted(all.count, "readback"),
                     format_size(all.bytes), format_seconds(all.wait), format_seconds(all.copy),
                     format_seconds(all.idle));
}

std::string site_label(const Inspection& inspection, const Site& site) {
  if (!inspection.several_places) return site.name;
  return fmt::format("{} ({}device {})", site.name,
                     site.process.empty() ? "" : "process " + site.process + ", ", site.device);
}

std::string finding(const Inspection& inspection, const Site& site) {
  auto text = fmt::format("It has {} between kernels{} {}.", counted(site.bursts, "burst"),
                          site.bursts == 1 ? ":" : ", typically", burst_phrase(site.typical));
  if (!site.within.empty()) text += fmt::format(" The worst is within {}.", site.within);
  if (!site.waited_for) return text + " Nobody waits for these copies, so they hold up nothing.";
  if (site.cause == Cause::none) {
    return text + fmt::format(" The bound on a fix is {} of the trace.",
                              format_share(inspection.share(site.totals.gain)));
  }
  const auto after = format_seconds(std::max(0.0, site.totals.gain - site.transfer_gain));
  if (site.cause == Cause::sync) {
    return text +
           fmt::format(
               " It drains the queue, and the device has no kernel for {} after the bytes arrive, which "
               "no faster copy would give back.",
               after);
  }
  return text +
         fmt::format(" Faster reads could give back {} at most. The other {} pass after the bytes arrive.",
                     format_seconds(site.transfer_gain), after);
}

std::string how(const Site& site) {
  if (site.cause == Cause::none) return "Leave it as it is.";
  return std::string(fixes.at(row_of(site.cause)).at(static_cast<std::size_t>(site.runtime) % 4));
}

Document inspection_document(const Inspection& inspection, std::string_view trace) {
  Document document;
  document.headline(headline(inspection));
  const auto& sites = inspection.sites;
  if (!sites.empty()) {
    document.gap();
    document.table(site_table(inspection), "rlrrrrrrl");
    if (sites.size() > most_rows)
      document.detail(
          fmt::format("And {}; --json lists them all.", counted(sites.size() - most_rows, "more site")));
    document.gap();
    document.paragraph(totals_sentence(inspection) + " " + std::string(column_key));
  }
  for (std::size_t index = 0; index < std::min(sites.size(), most_explained); ++index) {
    const auto& site = sites[index];
    if (index > 0 && (site.cause == Cause::none || inspection.share(site.totals.gain) < least_share))
      continue;
    document.gap();
    document.paragraph(
        fmt::format("Site {}, {}: {}", index + 1, site_label(inspection, site), cause_names(site.cause)));
    document.detail(finding(inspection, site));
    if (site.cause == Cause::none) continue;
    document.detail("How: " + how(site));
    if (site.cause == Cause::sync) continue;
    document.detail("To measure each fix, add your --device to:");
    document.figure(fmt::format("  readbench diagnose --from {} --site {}", shell_word(trace), index + 1));
  }
  if (!inspection.notes.empty()) document.gap();
  for (const auto& note : inspection.notes) document.paragraph(note);
  return document;
}

}  // namespace readbench::programs
