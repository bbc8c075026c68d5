#include "cli/describe_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <utility>

#include "base/units.hpp"
#include "results/json_text.hpp"
#include "results/step_rows.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

constexpr std::size_t most_listed_outputs = 20;
constexpr std::size_t most_listed_notes = 8;

std::string flags_with_type(const Workload& workload, const DescribeAnswer& answer) {
  const HostType to = answer.to.value_or(workload.encoded() ? HostType::f32 : HostType::unchanged);
  const bool converts = conversion_of(workload.dtype, to) == ConversionNeed::needed;
  return flags_of(workload) + (converts ? " --to " + host_type_names(to) : "");
}

std::vector<TableRow> byte_rows(const Description& d) {
  std::vector<TableRow> rows{{"", "Bytes", "Share"}};
  const bool dense = d.workload.order == Order::dense;
  for (const auto& [name, bytes] : {std::pair{"useful", d.useful_bytes},
                                    {"tile padding", d.waste.tile_bytes},
                                    {"shard padding", d.waste.shard_bytes},
                                    {dense ? "gaps between rows" : "page padding", d.waste.page_bytes},
                                    {"moved", d.moved_bytes}}) {
    if (bytes != 0)
      rows.push_back({name, format_count(bytes), format_percent(ratio_of(bytes, d.moved_bytes))});
  }
  return rows;
}

std::string page_sentence(const Description& d) {
  const bool dense = d.workload.order == Order::dense;
  auto text = fmt::format("A {} holds {} B", d.workload.scattered ? "block" : (dense ? "row" : "page"),
                          format_count(d.page_bytes));
  if (d.padded_page_bytes != d.page_bytes)
    text += fmt::format(", and takes {} B", format_count(d.padded_page_bytes));
  if (!d.link) return text + ".";
  return fmt::format("{}. The link needs {} at {}: {}.", text,
                     format_seconds(ratio_of(d.moved_bytes, d.link->bytes_a_second)),
                     format_rate(d.link->bytes_a_second), d.link->source);
}

Document one_workload(const Description& d, const DescribeAnswer& answer) {
  Document document;
  document.headline(
      fmt::format("It moves {} for {} of data, in {}{}.", format_size(d.moved_bytes),
                  format_size(d.useful_bytes), counted(d.commands, "command"),
                  d.workload.on_mesh() ? " from " + counted(d.workload.mesh.devices(), "device") : ""));
  document.gap();
  document.paragraph("Workload: " + describe(d.workload) +
                     (answer.source.empty() ? "" : "; " + answer.source));
  if (d.workload.on_mesh())
    document.paragraph(fmt::format("Joined, its shape is {}.", fmt::join(d.workload.joined_shape(), "x")));
  document.table(byte_rows(d), "lrr");
  document.paragraph(page_sentence(d));
  if (!d.assumed.empty()) document.paragraph("Assumed: " + join(d.assumed, ", "));
  document.gap();
  document.paragraph("The same workload, as flags:");
  document.figure("  " + flags_with_type(d.workload, answer) + "\n");
  return document;
}

using OpsByNote = std::map<std::string, std::set<int>>;

// The notes that hold for most ops come first.
void add_notes(Document& document, std::string_view label, const OpsByNote& ops_by_note,
               std::size_t all_ops) {
  constexpr std::size_t most_named_ops = 12;
  std::vector<std::pair<std::string, std::set<int>>> notes(ops_by_note.begin(), ops_by_note.end());
  std::ranges::stable_sort(notes,
                           [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [note, ops] : std::span(notes).first(std::min(notes.size(), most_listed_notes))) {
    auto which = (ops.size() == 1 ? "op " : "ops ") + format_id_list({ops.begin(), ops.end()});
    if (ops.size() > most_named_ops) which = ops.size() == all_ops ? "all" : counted(ops.size(), "op");
    document.paragraph(fmt::format("{} ({}): {}", label, which, note));
  }
  if (notes.size() > most_listed_notes)
    document.paragraph(fmt::format("{}: {} more, which --json has", label, notes.size() - most_listed_notes));
}

// Ops with the same output share the row of the first of them.
std::vector<TableRow> output_rows(const std::vector<Description>& outputs, std::size_t& distinct) {
  constexpr std::size_t name_width = 16;
  std::map<std::string, std::size_t> alike;
  std::vector<std::pair<const Description*, const std::size_t*>> firsts;
  for (const auto& d : outputs) {
    std::size_t& count = alike[flags_of(d.workload)];
    if (count++ == 0 && firsts.size() < most_listed_outputs) firsts.emplace_back(&d, &count);
  }
  distinct = alike.size();
  std::vector<TableRow> rows{{"Op", "Output", "Name", "Alike", "Tensor", "Moved", "Wasted", "Commands"}};
  for (const auto& [d, count] : firsts) {
    const Workload& w = d->workload;
    auto name = d->name;
    for (const std::string_view filler : {"DeviceOperation", "Operation"}) replace_all(name, filler, "");
    // Only between two characters.
    std::size_t cut = std::min(name.size(), name_width);
    while (cut < name.size() && (name[cut] & 0xC0) == 0x80) ++cut;
    rows.push_back(
        {std::to_string(d->op.value_or(0)), std::to_string(d->output.value_or(0)), name.substr(0, cut),
         *count > 1 ? "+" + format_count(*count - 1) : "",
         fmt::format("{} {} {}", fmt::join(w.shape, "x"), dtype_names(w.dtype), order_names(w.order)),
         format_size(d->moved_bytes), format_size(d->wasted_bytes()), format_count(d->commands)});
  }
  return rows;
}

Document whole_profile(const Descriptions& found) {
  Document document;
  const auto& outputs = found.workloads;
  const Description& worst = *std::ranges::max_element(outputs, {}, &Description::wasted_bytes);
  const auto subject = "Of " + counted(outputs.size(), "output");
  document.headline(worst.wasted_bytes() == 0
                        ? subject + ", none moves any padding."
                        : fmt::format("{}, op {}'s would waste the most: {} of the {} that it moves.",
                                      subject, worst.op.value_or(0), format_size(worst.wasted_bytes()),
                                      format_size(worst.moved_bytes)));
  document.paragraph(
      "A profile does not say which is read back. Choose yours with --op N and --output N, here or in "
      "diagnose.");
  document.gap();
  std::size_t distinct = 0;
  document.table(output_rows(outputs, distinct), "rrlrlrrr");
  if (distinct > most_listed_outputs)
    document.detail(
        fmt::format("and {} more that waste no more; --json has all", distinct - most_listed_outputs));
  OpsByNote assumed;
  OpsByNote skipped;
  std::set<std::size_t> described;
  for (const auto& d : outputs) {
    described.insert(d.op.value_or(0));
    for (const auto& phrase : d.assumed) assumed[phrase].insert(static_cast<int>(d.op.value_or(0)));
  }
  for (const auto& [op, reason] : found.skipped) skipped[reason].insert(static_cast<int>(op));
  if (!assumed.empty() || !skipped.empty()) document.gap();
  add_notes(document, "Assumed", assumed, described.size());
  add_notes(document, "Skipped", skipped, described.size() + found.skipped.size());
  return document;
}

Json description_json(const Description& d, const DescribeAnswer& answer) {
  Json json;
  if (d.op) json["op"] = *d.op;
  if (d.output) json["output"] = *d.output;
  json["name"] = d.name.empty() ? workload_name(d.workload) : d.name;
  json["description"] = describe(d.workload);
  json["flags"] = flags_with_type(d.workload, answer);
  json["devices"] = d.workload.mesh.devices();
  json["useful_bytes"] = d.useful_bytes;
  json["moved_bytes"] = d.moved_bytes;
  json["page_bytes"] = d.page_bytes;
  json["commands"] = d.commands;
  json["waste"] = {{"tile_bytes", d.waste.tile_bytes},
                   {"shard_bytes", d.waste.shard_bytes},
                   {"page_bytes", d.waste.page_bytes}};
  if (d.link) {
    json["link_gbps"] = d.link->bytes_a_second / 1e9;
    json["link_source"] = d.link->source;
  }
  json["assumed"] = d.assumed;
  return json;
}

}  // namespace

Document describe_document(const DescribeAnswer& answer) {
  return answer.lists_profile ? whole_profile(answer.found)
                              : one_workload(answer.found.workloads.front(), answer);
}

std::string describe_json(const DescribeAnswer& answer) {
  auto workloads = Json::array();
  for (const auto& d : answer.found.workloads) workloads.push_back(description_json(d, answer));
  // An ordered object would search all its keys for each new one.
  std::vector<std::pair<std::string, std::string>> skipped;
  skipped.reserve(answer.found.skipped.size());
  for (const auto& [op, reason] : answer.found.skipped) skipped.emplace_back(std::to_string(op), reason);
  Json json{{"format", result_format}, {"command", "describe"}, {"warnings", answer.warnings}};
  json["skipped"] = Json::object_t(skipped.begin(), skipped.end());
  json["workloads"] = std::move(workloads);
  return json_document(json);
}

}  // namespace readbench
