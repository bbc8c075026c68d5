#include "cli/results/compare_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "results/json_text.hpp"

namespace readbench {
namespace {

std::string format_ratio(double ratio) {
  return ratio >= 0.01 && ratio < 1000 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
}

bool has_interval(const Judgement& judgement) {
  return judgement.ratio && judgement.basis != Basis::none && judgement.basis != Basis::threshold;
}

std::string bytes_text(const ComparedRow& row) {
  std::vector<std::string> sizes;
  for (const auto& bytes : row.bytes) {
    if (bytes > 0 && bytes < max_bytes) sizes.push_back(format_size(static_cast<std::size_t>(*bytes)));
  }
  if (sizes.size() == 2 && sizes[0] == sizes[1]) sizes.pop_back();
  return join(sizes, " to ");
}

// A pull request's readers get words and the bytes; a terminal keeps the narrower ratios.
TableRow compared_cells(const ComparedRow& row, bool names_measurement, bool markdown) {
  const auto& judgement = row.judgement;
  const auto shown = [&](std::optional<double> value) {
    return value ? format_measurement(row.measurement, *value) : "";
  };
  const auto spelled = markdown ? format_change : format_ratio;
  const auto ratio = judgement.ratio.value_or(Estimate{});
  return {change_names(judgement.verdict),
          judgement.ratio ? spelled(ratio.value) : "",
          has_interval(judgement) ? spelled(ratio.low) + " to " + spelled(ratio.high) : "",
          shown(judgement.before),
          shown(judgement.after),
          markdown ? bytes_text(row) : "",
          row.name,
          names_measurement ? row.measurement : "",
          row.reason};
}

nlohmann::ordered_json compared_json(const ComparedRow& row) {
  const auto& judgement = row.judgement;
  const auto& ratio = judgement.ratio;
  return {{"case", row.name},
          {"measurement", row.measurement},
          {"verdict", change_names(judgement.verdict)},
          {"ratio", ratio ? nlohmann::ordered_json(ratio->value) : nullptr},
          {"interval", has_interval(judgement) ? nlohmann::ordered_json{ratio->low, ratio->high} : nullptr},
          {"old", or_null(judgement.before)},
          {"new", or_null(judgement.after)},
          {"basis", basis_names(judgement.basis)},
          {"reason", or_null(row.reason)},
          {"old_case", or_null(row.old_name)},
          {"bytes", {or_null(row.bytes[0]), or_null(row.bytes[1])}}};
}

std::string method_of(Basis basis, const Comparison& comparison) {
  const auto threshold = fmt::format("{:g}%", 100 * comparison.rules.threshold);
  const std::string closer =
      comparison.rules.paired
          ? "Raise --time for more rounds."
          : "For a closer answer, run both builds in shuffled rounds with compare --exec.";
  switch (basis) {
    case Basis::none: break;
    case Basis::threshold:
      return fmt::format(
          "With one value a case, rows were judged on the threshold alone ({}), and noise can pass for a "
          "change. {}",
          threshold, closer);
    case Basis::repetitions:
      return fmt::format(
          "Rows were judged on the threshold ({}) and on whether their repetitions overlap. Separate "
          "processes differ by more than that shows. {}",
          threshold, closer);
    case Basis::margin:
      return fmt::format(
          "With one run a side, a change from {} to the margin of {:g}% is inconclusive, because separate "
          "processes can differ that much. {}",
          threshold, 100 * comparison.rules.margin, closer);
    case Basis::runs:
      return fmt::format("The threshold is {}, and the noise was taken from {} old and {} new runs.",
                         threshold, comparison.runs[0], comparison.runs[1]);
    case Basis::rounds:
      return fmt::format("The threshold is {}, and the noise was taken from {} shuffled rounds.{}", threshold,
                         comparison.runs[0], comparison.count(Change::inconclusive) > 0 ? " " + closer : "");
  }
  return "";
}

// "Old: commit 1a2b on host-a (EPYC)."
std::string provenance_text(std::string_view side, const Provenance& from) {
  if (from.commits.empty() && from.hosts.empty()) return "";
  const auto part = [](std::string_view word, const std::set<std::string>& names) {
    return names.empty() ? "" : fmt::format(" {} {}", word, fmt::join(names, ", "));
  };
  return fmt::format("{}:{}{}. ", side, part("commit", from.commits), part("on", from.hosts));
}

std::string shell_quoted(std::string text) {
  replace_all(text, "'", R"('\'')");
  return "'" + text + "'";
}

void add_advice(const Comparison& comparison, const CompareOptions& options,
                std::vector<std::string>& notes) {
  if (comparison.hosts_differ()) {
    notes.push_back(fmt::format("The hosts differ: {} against {}. {}",
                                fmt::join(comparison.provenance[0].hosts, ", "),
                                fmt::join(comparison.provenance[1].hosts, ", "),
                                options.across_hosts ? "The ratios compare the machines too."
                                                     : "If that is on purpose, add --across-hosts."));
  }
  for (const auto& [from, to] : options.renamings)
    notes.push_back(fmt::format("In the old side's names, '{}' was replaced by '{}'.", from, to));
  if (const auto renaming = comparison.likely_renaming()) {
    notes.push_back("One case is missing and one is new. To compare the two, add --pair " +
                    shell_quoted(renaming->from + "=" + renaming->to));
  }
}

}  // namespace

void print_comparison(Comparison comparison, const CompareOptions& options, AnswerForm form) {
  const bool markdown = form == AnswerForm::markdown;
  const auto& [before, after] = comparison.provenance;
  const auto& rows = comparison.rows;
  const bool names_measurement =
      std::ranges::any_of(rows, [](const auto& row) { return row.measurement != "time(s)"; });
  Listing listing{
      .header = {"verdict", markdown ? "change" : "time ratio", "with noise", "old", "new", "bytes moved",
                 "case", "measurement", "reason"},
      .alignment = "lrrrrrlll",
      .verdict_names = change_names.names,
      .cells = [&](std::size_t row) { return compared_cells(rows[row], names_measurement, markdown); },
      .json = [&](std::size_t row) { return compared_json(rows[row]); },
      .subject = provenance_text("Old", before) + provenance_text("New", after),
      .unusable = std::move(comparison.unusable),
      .notes = std::move(comparison.notes)};
  add_advice(comparison, options, listing.notes);
  auto explained = std::vector{Basis::none};
  for (const auto& row : rows) {
    listing.verdicts.push_back(static_cast<std::size_t>(row.judgement.verdict));
    if (std::ranges::count(explained, row.judgement.basis) > 0) continue;
    explained.push_back(row.judgement.basis);
    listing.notes.push_back(method_of(row.judgement.basis, comparison));
  }
  print_listing(listing,
                {{"command", "compare"},
                 {"threshold", comparison.rules.threshold},
                 {"runs", comparison.runs},
                 {"commits", nlohmann::ordered_json::array({before.commits, after.commits})},
                 {"hosts", nlohmann::ordered_json::array({before.hosts, after.hosts})}},
                form);
}

}  // namespace readbench
