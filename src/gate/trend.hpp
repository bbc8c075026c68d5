// Is anything slower now than it was, or than its peers, and since when? (docs/gate.md)
// A ratio is a time over a time, so above 1 is worse for rates too. A run goes by the order in which it was
// given, and a history by its runs' dates.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "gate/figures.hpp"
#include "results/run_folders.hpp"

namespace readbench {

// Worst first. `unconfirmed` is slower in the newest run alone.
enum class Standing { slower, slow_host, missing, unconfirmed, recovered, faster, added, same };
inline constexpr Names<Standing, 8> standing_names{
    "standing", {"slower", "slow-host", "missing", "unconfirmed", "recovered", "faster", "new", "same"}};

constexpr bool fails_gate(Standing standing) { return standing <= Standing::missing; }

// By the fact's name: its usual or earlier value, and then the host's or the later one.
using FactChanges = std::map<std::string, std::pair<std::string, std::string>>;

// Where one figure stands on one host.
struct TrendRow {
  std::string host;  // as in Trend::host_of_run
  std::string name;
  std::string measurement;
  Standing standing = Standing::same;
  double before = 0;  // in the figure's own unit: the level that it had, or its peers'
  double after = 0;   // its level now, or at its worst if it has recovered
  double ratio = 1;
  bool gradual = false;
  std::size_t run = 0;   // from which it shows
  Timestamp date{};      // of that run
  Timestamp earliest{};  // it began between these two; if it has recovered, it was slow between them
  Timestamp latest{};
  FactChanges facts;   // that changed then, or that differ from most of its peers'
  std::string reason;  // why it is missing
  std::string cpu;     // of a slow host
  std::size_t peers = 0;
};

// Rows of one standing that most likely have one cause, and so share a sentence. The largest change is first.
using TrendFinding = std::vector<TrendRow>;

struct Trend {
  std::size_t runs = 0;
  std::size_t hosts = 0;
  std::size_t figures = 0;
  bool judged = false;                   // some figure has a history, or a peer
  std::vector<std::string> host_of_run;  // rented hosts share a name, and so a history
  std::vector<TrendFinding> findings;    // the worst standing first; none for figures that are the same
  std::vector<std::string> damaged;      // why each of the newest runs cannot be read
  std::vector<std::string> silent;       // hosts whose next run is long overdue
  std::vector<std::string> notes;        // what could not be judged, and why

  [[nodiscard]] bool failed() const {
    return !damaged.empty() || (!findings.empty() && fails_gate(findings[0][0].standing));
  }
};

struct TrendOptions {
  double threshold = 0.05;
  FigureChoice figures;
};

struct Fleet;

class TrendFinder {
 public:
  explicit TrendFinder(TrendOptions options);
  ~TrendFinder();
  TrendFinder(const TrendFinder&) = delete;
  TrendFinder& operator=(const TrendFinder&) = delete;

  // Keeps only what it needs, so runs can be read and dropped one at a time.
  void add(const Run& run);

  [[nodiscard]] Trend result(std::span<const UnreadRun> unread = {}) const;

 private:
  TrendOptions options_;
  std::unique_ptr<Fleet> fleet_;
};

// Of every dated run in and below `paths`. Throws UsageError as read_all_runs does, or if none holds a
// figure.
Trend trend_of_files(std::span<const std::string> paths, const TrendOptions& options);

// What a figure is called in every run that continues it.
std::string figure_key(const Run& run, std::string_view name, std::string_view measurement);

// As every form of the answer words them.
std::string headline_of(const Trend& trend);
std::string describe(std::span<const TrendRow> finding);
std::string describe_briefly(const TrendRow& row);  // without its host and case

}  // namespace readbench
