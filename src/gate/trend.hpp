// Which host is slow, and when did a figure move? (docs/gate.md, "trend")
// A ratio is a time over a time, so above 1 is worse for rates too. A run goes by the order in which it was
// given, and a host's history by its runs' dates.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gate/figures.hpp"
#include "results/run.hpp"

namespace readbench {

struct CaseRatio {
  std::string name;
  std::string measurement;
  double ratio = 1;
};

// By the fact's name: its usual or earlier value, and then the host's or the later one.
using FactChanges = std::map<std::string, std::pair<std::string, std::string>>;

// Slower than the other hosts with its CPU. One that became so by a step of its own is a HostStep instead.
struct SlowHost {
  std::string host;
  std::string cpu;
  std::size_t peers = 0;
  std::vector<CaseRatio> cases;  // over the peers' median; the worst first
  FactChanges differs;           // from most of its peers
};

// The figures of one host that moved one way between two of its runs, and stayed there.
struct HostStep {
  std::string host;
  std::size_t run = 0;   // the first after the step
  Timestamp date{};      // of that run
  Timestamp earliest{};  // the dates that fit nearly as well lie between these two
  Timestamp latest{};
  bool slower = false;
  std::vector<CaseRatio> cases;  // after over before; the largest change first
  FactChanges changed;
};

// Steps of one day, in one direction, with the same changed facts: most likely one cause, and so one line.
using StepGroup = std::vector<HostStep>;

struct Trend {
  std::size_t runs = 0;
  std::size_t hosts = 0;
  std::size_t figures = 0;
  std::vector<SlowHost> slow_hosts;    // the worst first
  std::vector<StepGroup> step_groups;  // those to slower first, and then by date
  std::vector<std::string> notes;      // what could not be judged, and why

  // A slow host, or a step to slower.
  [[nodiscard]] bool failed() const;
};

struct TrendOptions {
  double threshold = 0.05;
  FigureChoice figures;
};

class TrendFinder {
 public:
  explicit TrendFinder(TrendOptions options);
  ~TrendFinder();
  TrendFinder(const TrendFinder&) = delete;
  TrendFinder& operator=(const TrendFinder&) = delete;

  // Keeps only what it needs, so runs can be read and dropped one at a time.
  void add(const Run& run);

  [[nodiscard]] Trend result() const;

 private:
  struct Fleet;
  std::unique_ptr<Fleet> fleet_;
};

Trend find_trend(std::span<const Run> runs, const TrendOptions& options = {});

// Of every run that find_runs gives. A damaged one in a folder is left out with a note. Throws UsageError for
// one that was named, or if no run holds a figure.
Trend trend_of_files(std::span<const std::string> paths, const TrendOptions& options);

// One sentence for each, as every form of the answer words it.
std::string describe(const SlowHost& host);
std::string describe(const StepGroup& steps);

}  // namespace readbench
