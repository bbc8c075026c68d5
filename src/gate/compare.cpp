#include "gate/compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "results/input.hpp"

namespace readbench {
namespace {

// The chance that noise alone carries any row of a comparison outside its interval.
constexpr double false_alarm_chance = 0.02;

void add_once(std::vector<std::string>& notes, const std::string& note) {
  if (std::ranges::count(notes, note) == 0) notes.push_back(note);
}

std::string host_and_cpu(const Run& run) {
  auto host = run.config.host;
  auto cpu = host["cpu_model"];
  if (cpu.empty() && host.contains("num_cpus")) cpu = host["num_cpus"] + " CPUs";
  if (host["name"].empty() || cpu.empty()) return host["name"] + cpu;
  return fmt::format("{} ({})", host["name"], cpu);
}

bool is_of_program(const Run& run) {
  return run.config.command == "inspect" || run.config.command == "record";
}

RunFigure figure_of_run(const Run& run, const Figure& figure) {
  auto summary = summarize_repetitions(figure.values);
  if (figure.aggregates != nullptr && figure.aggregates->uncertainty && !summary.repeated) {
    summary.median.low -= *figure.aggregates->uncertainty;
    summary.median.high += *figure.aggregates->uncertainty;
    summary.repeated = true;
  }
  summary.aggregates = {figure.value(Aggregate::median), figure.value(Aggregate::min),
                        figure.value(Aggregate::max)};
  summary.ours = run.origin == Origin::suite || run.origin == Origin::profiler;
  summary.busy_host = run.config.busy_host;
  summary.zero_is_a_time = is_of_program(run);
  return summary;
}

// The least of some repetitions is faster than their median, so it is held against the least of the others.
// Returns false if a run does not have it.
bool take_aggregate(Aggregate aggregate, std::vector<RunFigure>& side) {
  for (auto& figure : side) {
    const auto value = figure.aggregates[static_cast<std::size_t>(aggregate)];
    if (!value) return false;
    figure.median = {*value, *value, *value};
    figure.repeated = false;
  }
  return true;
}

// A golden says which figures to judge on both sides.
CompareOptions with_metrics_of(const Run& before, const Run& after, CompareOptions options) {
  if (!options.figures.measurements.empty()) return options;
  for (const auto& [name, better] : (before.metrics.empty() ? after : before).metrics)
    options.figures.measurements.push_back({name, better});
  return options;
}

}  // namespace

std::size_t Comparison::count(Change verdict) const {
  return std::ranges::count(rows, verdict, [](const auto& row) { return row.judgement.verdict; });
}

bool Comparison::failed() const {
  return std::ranges::any_of(rows, [](const auto& row) { return fails_gate(row.judgement.verdict); });
}

bool Comparison::settled() const {
  return std::ranges::all_of(rows, [](const auto& row) { return row.judgement.settled; });
}

bool Comparison::hosts_differ() const {
  const auto& [before, after] = provenance;
  return !before.hosts.empty() && !after.hosts.empty() && before.hosts != after.hosts;
}

std::optional<Renaming> Comparison::likely_renaming() const {
  std::set<std::string_view> gone;
  std::set<std::string_view> added;
  for (const auto& row : rows) {
    if (row.judgement.verdict == Change::missing && row.reason.empty())
      gone.insert(row.old_name.empty() ? row.name : row.old_name);
    if (row.judgement.verdict == Change::added) added.insert(row.name);
  }
  if (gone.size() != 1 || added.size() != 1 || gone == added) return {};
  return renaming_between(*gone.begin(), *added.begin());
}

void Comparer::add(Side which, const Run& run) {
  const auto side = static_cast<std::size_t>(which);
  const auto renamed = which == Side::before ? new_names(run, options_.renamings) : TextMap{};
  std::set<std::string_view> taken;
  for (const auto& [from, to] : renamed) {
    renamed_.insert(from);
    taken.insert(to);
  }
  std::vector<std::string_view> unjudged;
  for_each_case(run, [&](const CaseFigures& figures) {
    const auto other = renamed.find(figures.name);
    if (other == renamed.end() && taken.contains(figures.name))
      return add_once(gathered_.notes, "An old case whose name --pair gave to another was left out.");
    const std::string name(other == renamed.end() ? figures.name : other->second);
    if (options_.figures.has_case(name) && !add_case(side, run, figures, name))
      unjudged.push_back(figures.name);
  });
  if (!unjudged.empty()) {
    add_once(gathered_.notes,
             fmt::format("Not judged, for want of {}: {}{}. --measurement chooses other figures.",
                         options_.figures.measurements.empty() ? "a time or a rate" : "the chosen figure",
                         unjudged[0],
                         unjudged.size() > 1 ? " and " + counted(unjudged.size() - 1, "more case") : ""));
  }
  note_absences(side, run, renamed);
  note_flaws(side, run);
  auto& [commits, hosts] = gathered_.provenance[side];
  if (const auto commit = commit_of(run); !commit.empty()) commits.insert(commit);
  if (const auto host = host_and_cpu(run); !host.empty()) hosts.insert(host);
  if (which == Side::after && !is_of_program(run)) new_runs_are_programs_ = false;
  if (!run.environment.empty()) gathered_.has_golden = true;
  ++gathered_.runs[side];
}

// Returns whether the case has a figure to judge.
bool Comparer::add_case(std::size_t side, const Run& run, const CaseFigures& figures,
                        const std::string& name) {
  const auto& setup = *setups_.insert(setup_of(run, figures)).first;
  const auto* bytes = figures.find("moved_bytes");
  bool judged = false;
  for (const auto& figure : figures.figures) {
    const auto better = options_.figures.direction_of(run, figures.name, figure.name);
    if (!better) continue;
    const auto [place, is_new] = places_.try_emplace({name, lower(figure.name)}, series_.size());
    if (is_new) series_.push_back({{name, std::string(figure.name)}, *better});
    auto& series = series_[place->second];
    if (figure.held() != Aggregate::median) series.aggregate = figure.held();
    if (name != figures.name) series.row.old_name = figures.name;
    if (bytes != nullptr) series.row.bytes[side] = median(bytes->values);
    auto& added = series.sides[side].emplace_back(figure_of_run(run, figure));
    added.run = static_cast<std::uint32_t>(gathered_.runs[side]);
    added.setup = &setup;
    judged = true;
  }
  return judged;
}

// Every round of a command would repeat them under another path.
void Comparer::note_flaws(std::size_t side, const Run& run) {
  const bool rounds = options_.rules.paired;
  if (!rounds || run.notes.size() > most_notes_[side]) {
    for (const auto& note : run.notes) add_once(gathered_.notes, note);
    most_notes_[side] = run.notes.size();
  }
  auto lines = describe_unusable(run);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& row = run.unusable[i];
    if (!row.step.empty() && !options_.figures.has_case(row.step)) continue;
    if (!rounds || flaws_.emplace(side, row.step + row.measurement + row.cause).second)
      gathered_.unusable.push_back(std::move(lines[i]));
  }
}

void Comparer::note_absences(std::size_t side, const Run& run, const TextMap& new_names) {
  const bool is_new = static_cast<Side>(side) == Side::after;
  for (const auto& row : run.unusable) {
    if (is_new && options_.figures.direction_of(run, row.step, row.measurement))
      absences_.try_emplace(row.step, row.cause);
  }
  for (const auto& [own_name, facts] : run.config.cases) {
    const auto& name = new_names.contains(own_name) ? new_names.at(own_name) : own_name;
    if (is_new && !facts.skipped.empty()) absences_[name] = "skipped: " + facts.skipped;
    if (!options_.figures.has_case(name)) continue;
    if (!facts.failed.empty()) failures_[side][name] = facts.failed;
    if (!facts.failed.empty() || !facts.skipped.empty()) unmeasured_.insert(name);
  }
}

// Within a side too: runs that differ among themselves are no sample of one thing.
SetupDifference Comparer::difference_in(const Series& series) const {
  std::vector<std::pair<std::size_t, const MeasuredOn*>> distinct;
  SetupDifference intended;
  for (std::size_t side = 0; side < series.sides.size(); ++side) {
    for (const auto& figure : series.sides[side]) {
      if (std::ranges::count(distinct, std::pair(side, figure.setup)) > 0) continue;
      for (const auto& [earlier_side, earlier] : distinct) {
        const bool other_case = earlier_side != side && !series.row.old_name.empty();
        auto difference = difference_between(*earlier, *figure.setup, {options_.across_hosts, other_case});
        if (difference.unintended) return difference;
        if (intended.text.empty()) intended = std::move(difference);
      }
      distinct.emplace_back(side, figure.setup);
    }
  }
  return intended;
}

ComparedRow Comparer::row_for(const Series& series, Intervals& intervals) const {
  auto [before, after] = series.sides;
  const bool alike = series.aggregate == Aggregate::median ||
                     (take_aggregate(series.aggregate, before) && take_aggregate(series.aggregate, after));
  auto row = series.row;
  auto& judgement = row.judgement = judge_change(before, after, series.better, options_.rules, intervals);
  if (const auto failure = failures_[1].find(row.name); failure != failures_[1].end()) {
    judgement = {.verdict = Change::missing, .before = judgement.before};
    row.reason = "failed: " + failure->second;
  } else if (after.empty() && before[0].zero_is_a_time && new_runs_are_programs_ &&
             !absences_.contains(row.name)) {
    judgement.verdict = Change::faster;
    row.reason = "these readbacks are gone, or no longer matter";
  } else if (after.empty()) {
    if (const auto absence = absences_.find(row.name); absence != absences_.end())
      row.reason = absence->second;
  } else if (!before.empty()) {
    auto difference = difference_in(series);
    if (!alike)
      difference = {"only one side has the " + aggregate_names(series.aggregate) + " of its repetitions",
                    true};
    row.reason = difference.text;
    if (difference.unintended)
      judgement = {.verdict = Change::not_comparable, .before = judgement.before, .after = judgement.after};
    if (judgement.doubt == Doubt::not_positive) row.reason = "a value is zero or negative";
    if (judgement.doubt == Doubt::busy_host)
      row.reason = "the host was busy with other work in the slower run";
  }
  return row;
}

void Comparer::require_rows(const Comparison& comparison) const {
  for (const auto& renaming : options_.renamings) {
    const auto fits = [&](const std::string& name) { return name.find(renaming.from) != std::string::npos; };
    if (std::ranges::any_of(renamed_, fits)) continue;
    throw UsageError("--pair: no old case has " + excerpt(renaming.from) + " in its name",
                     {"write OLD=NEW, where OLD is a part of the old name as compare lists it"});
  }
  if (comparison.rows.empty() && options_.figures.filter)
    throw UsageError("--filter matches no case with a figure to judge",
                     {"leave it out to see the cases' names"});
  for (const auto& chosen : options_.figures.measurements) {
    const auto is_chosen = [&](const Series& series) {
      return equal_ignoring_case(series.row.measurement, chosen.name);
    };
    if (std::ranges::any_of(series_, is_chosen)) continue;
    throw UsageError("no case has a measurement named " + excerpt(chosen.name),
                     {"give a measurement_name of the CSV file, or a counter of the JSON file"});
  }
  if (!comparison.rows.empty()) return;
  if (!comparison.unusable.empty())
    throw UsageError("neither side holds a usable time or rate", {printable(comparison.unusable[0])});
  throw UsageError("neither side holds a time or a rate to compare",
                   {"name a figure and its direction:  --measurement NAME:lower  or  NAME:higher"});
}

Comparison Comparer::result() const {
  auto comparison = gathered_;
  comparison.rules = options_.rules;
  comparison.rows.reserve(series_.size());
  Intervals intervals(false_alarm_chance / static_cast<double>(std::max<std::size_t>(series_.size(), 1)));
  auto unlisted_failures = failures_[1];
  auto unmeasured = unmeasured_;
  for (const auto& series : series_) {
    comparison.rows.push_back(row_for(series, intervals));
    unlisted_failures.erase(series.row.name);
    unmeasured.erase(series.row.name);
    if (series.aggregate != Aggregate::median)
      add_once(comparison.notes, "Where a file holds only the " + aggregate_names(series.aggregate) +
                                     " of a case's repetitions, that was taken on both sides.");
  }
  for (const auto& [name, reason] : unlisted_failures) {
    unmeasured.erase(name);
    // A case that was broken before is no regression, but a gate on which nothing ran must not pass.
    if (failures_[0].contains(name) && !series_.empty()) {
      comparison.rows.push_back(
          {name, "time(s)", {.verdict = Change::inconclusive}, "failed on both sides: " + reason});
    } else {
      comparison.rows.push_back({name, "time(s)", {.verdict = Change::missing}, "failed: " + reason});
    }
  }
  if (!unmeasured.empty())
    comparison.notes.push_back("Skipped or failed, and measured on neither side: " + some_of(unmeasured) +
                               ".");
  require_rows(comparison);
  return comparison;
}

Comparison compare_files(const SideFiles& files, const CompareOptions& options) {
  std::array firsts{read_run(files[0][0]), read_run(files[1][0])};
  const auto facing = [&](std::size_t side, Run run) {
    return golden_for(std::move(run), firsts[1 - side], options.environment);
  };
  for (const std::size_t side : {0, 1}) firsts[side] = facing(side, std::move(firsts[side]));
  Comparer comparer(with_metrics_of(firsts[0], firsts[1], options));
  for (std::size_t side = 0; side < files.size(); ++side) {
    std::set<std::filesystem::path> seen;
    for (const auto& file : files[side]) {
      const auto further = seen.empty() ? Run{} : facing(side, read_run(file));
      const auto& run = seen.empty() ? firsts[side] : further;
      // The same run twice on one side would count as a second sample without noise.
      if (std::error_code ignored; !seen.insert(std::filesystem::weakly_canonical(run.path, ignored)).second)
        throw UsageError(run.path.string() + " is given twice for one side",
                         {"give one file of each run, once"});
      comparer.add(static_cast<Side>(side), run);
    }
  }
  return comparer.result();
}

Comparison compare_runs(const Run& before, const Run& after, const CompareOptions& options) {
  Comparer comparer(with_metrics_of(before, after, options));
  comparer.add(Side::before, before);
  comparer.add(Side::after, after);
  return comparer.result();
}

}  // namespace readbench
