#include "cli/results/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/document.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/output.hpp"
#include "results/json_text.hpp"
#include "results/step_rows.hpp"

namespace readbench {
namespace {

// Nobody reads more, and GitHub drops a job summary of over 1 MiB.
constexpr std::size_t most_listed = 1000;

std::string tally(const Listing& listing) {
  std::vector<std::string> parts;
  for (std::size_t verdict = 0; verdict < listing.verdict_names.size(); ++verdict) {
    const auto count = std::ranges::count(listing.verdicts, verdict);
    if (count > 0 || verdict == 0)
      parts.push_back(fmt::format("{} {}", format_count(count), listing.verdict_names[verdict]));
  }
  return join(parts, ", ");
}

std::string and_more(std::size_t count) {
  return fmt::format("... and {}; --json lists them all.", counted(count - most_listed, "more row"));
}

std::string as_text(const Listing& listing, bool markdown) {
  std::vector<std::size_t> order(listing.verdicts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(listing.verdicts[row], row); });
  std::vector<TableRow> rows{listing.header};
  for (const auto row : std::span(order).first(std::min(order.size(), most_listed)))
    rows.push_back(listing.cells(row));
  // A column that no row fills is left out.
  auto alignment = listing.alignment;
  for (auto column = alignment.size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); }))
      continue;
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    alignment.erase(column, 1);
  }

  Document page;
  const auto add_paragraph = [&](std::string text) {
    page.gap();
    page.paragraph(std::move(text));
  };
  if (markdown) page.headline(tally(listing));
  if (markdown && !listing.subject.empty()) page.paragraph(std::string(trim(listing.subject)));
  page.table(std::move(rows), alignment);
  if (order.size() > most_listed) add_paragraph(and_more(order.size()));
  if (!listing.unusable.empty()) add_paragraph("Rows without a usable number:");
  for (const auto& line : std::span(listing.unusable).first(std::min(listing.unusable.size(), most_listed)))
    page.detail(line);
  if (listing.unusable.size() > most_listed) page.paragraph(and_more(listing.unusable.size()));
  for (const auto& note : listing.notes) add_paragraph(note);
  if (markdown) return page.markdown();
  add_paragraph(tally(listing));
  return page.text();
}

std::string as_json(const Listing& listing, const nlohmann::ordered_json& members) {
  nlohmann::ordered_json answer{{"format", result_format}};
  answer.update(members);
  for (std::size_t verdict = 0; verdict < listing.verdict_names.size(); ++verdict)
    answer["counts"][std::string(listing.verdict_names[verdict])] =
        std::ranges::count(listing.verdicts, verdict);
  answer["unusable"] = listing.unusable;
  answer["notes"] = listing.notes;
  auto& rows = answer["rows"] = nlohmann::ordered_json::array();
  for (std::size_t row = 0; row < listing.verdicts.size(); ++row) rows.push_back(listing.json(row));
  return json_document(answer);
}

}  // namespace

void print_listing(const Listing& listing, const nlohmann::ordered_json& members, AnswerForm form) {
  print_result(form == AnswerForm::json ? as_json(listing, members)
                                        : as_text(listing, form == AnswerForm::markdown));
}

void print_written_file(std::string_view command, const std::string& file, bool as_json) {
  print_result(as_json ? json_document({{"format", result_format}, {"command", command}, {"file", file}})
                       : file + "\n");
}

}  // namespace readbench
