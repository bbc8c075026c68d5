// Did anything get slower? Gathers runs of two sides, and judges each figure that either holds.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gate/change.hpp"
#include "gate/measured_on.hpp"
#include "gate/renaming.hpp"
#include "results/run.hpp"

namespace readbench {

enum class Side { before, after };

struct CompareOptions {
  Rules rules;
  FigureChoice figures;
  std::vector<Renaming> renamings;  // of the old side's cases
  bool across_hosts = false;
  std::string environment;  // of a golden; empty to match it to the other side
};

struct ComparedRow {
  std::string name;
  std::string measurement;
  Judgement judgement;
  std::string reason;                          // why it has no clear verdict, or what differs on purpose
  std::string old_name;                        // where a renaming changed it
  std::array<std::optional<double>, 2> bytes;  // that the case moved, by Side
};

// Where one side's runs came from. What no run names is left out.
struct Provenance {
  std::set<std::string> commits;
  std::set<std::string> hosts;  // each with its CPU
};

struct Comparison {
  Rules rules;
  std::array<std::size_t, 2> runs{};  // by Side
  std::array<Provenance, 2> provenance;
  std::vector<ComparedRow> rows;  // in the order of the old runs, and then the new
  std::vector<std::string> unusable;
  std::vector<std::string> notes;
  bool has_golden = false;

  [[nodiscard]] std::size_t count(Change verdict) const;
  [[nodiscard]] bool failed() const;
  [[nodiscard]] bool settled() const;
  [[nodiscard]] bool hosts_differ() const;

  // Where just one case has gone without a reason and one is new, what would pair them.
  [[nodiscard]] std::optional<Renaming> likely_renaming() const;
};

class Comparer {
 public:
  explicit Comparer(CompareOptions options) : options_(std::move(options)) {}

  // Keeps only what it needs, so runs can be read and dropped one at a time.
  void add(Side side, const Run& run);

  // Throws UsageError if no run holds a figure to judge, or if an option fits nothing.
  [[nodiscard]] Comparison result() const;

 private:
  struct Series {
    ComparedRow row;
    Better better = Better::lower;
    Aggregate aggregate = Aggregate::median;
    std::array<std::vector<RunFigure>, 2> sides;
  };

  bool add_case(std::size_t side, const Run& run, const CaseFigures& figures, const std::string& name);
  void note_flaws(std::size_t side, const Run& run);
  void note_absences(std::size_t side, const Run& run, const TextMap& new_names);
  [[nodiscard]] SetupDifference difference_in(const Series& series) const;
  [[nodiscard]] ComparedRow row_for(const Series& series, Intervals& intervals) const;
  void require_rows(const Comparison& comparison) const;

  CompareOptions options_;
  Comparison gathered_;
  std::vector<Series> series_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // by case and lower-case measurement
  std::set<MeasuredOn> setups_;
  bool new_runs_are_programs_ = true;        // from inspect or record
  std::set<std::string> renamed_;            // old names
  std::array<std::size_t, 2> most_notes_{};  // of one run, by Side
  std::set<std::pair<std::size_t, std::string>> flaws_;
  std::set<std::string> unmeasured_;  // in some run
  TextMap absences_;                  // why a case has no figure on the new side
  std::array<TextMap, 2> failures_;   // why a case failed, by Side. Rows from other runs must not stand in.
};

// A file of each run, by Side. Throws UsageError for a run that is given twice for one side.
using SideFiles = std::array<std::vector<std::filesystem::path>, 2>;
Comparison compare_files(const SideFiles& files, const CompareOptions& options);

// One run a side.
Comparison compare_runs(const Run& before, const Run& after, const CompareOptions& options = {});

}  // namespace readbench
