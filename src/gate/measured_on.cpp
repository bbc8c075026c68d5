#include "gate/measured_on.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/csv_writer.hpp"

namespace readbench {
namespace {

struct SetupPart {
  std::string_view name;
  bool follows_host = true;
  bool follows_case = true;
};

constexpr std::array<SetupPart, std::tuple_size_v<MeasuredOn>> setup_parts{
    {{"pinning"},
     {"page size"},
     {"page size"},
     {.name = "CPU model", .follows_case = false},
     {"device"},
     {"device"},
     {.name = "timer", .follows_host = false}}};

// The least over the repetitions: one that lost its pin or its huge pages is enough to matter.
std::optional<double> least_of(const CaseFigures& figures, std::string_view measurement) {
  const auto* figure = figures.find(measurement);
  return figure == nullptr ? std::nullopt : std::optional(std::ranges::min(figure->values));
}

}  // namespace

MeasuredOn setup_of(const Run& run, const CaseFigures& figures) {
  const auto& facts = run.config.facts_of(figures.name);
  const auto cpu = run.config.host.find("cpu_model");
  const auto pinned = least_of(figures, "threads_pinned");
  // A page is a power of two, even after a spreadsheet has saved it as 2.097E+06.
  const auto page = least_of(figures, "source_page_bytes");
  return {pinned ? csv_number(*pinned) + " pinned" : "",
          facts.pages,
          page > 0 ? csv_number(std::exp2(std::round(std::log2(*page)))) + " B" : "",
          cpu == run.config.host.end() ? "" : cpu->second,
          facts.device,
          facts.device_model,
          facts.timer};
}

SetupDifference difference_between(const MeasuredOn& before, const MeasuredOn& after, Intended intended) {
  std::vector<std::string> differences;
  std::string_view last_named;
  bool unintended = false;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto& [name, follows_host, follows_case] = setup_parts[i];
    if (before[i].empty() || after[i].empty() || before[i] == after[i] || name == last_named) continue;
    last_named = name;
    differences.push_back(fmt::format("{} differs: {} against {}", name, before[i], after[i]));
    if (!(intended.other_host && follows_host) && !(intended.other_case && follows_case)) unintended = true;
  }
  return {join(differences, "; "), unintended};
}

}  // namespace readbench
