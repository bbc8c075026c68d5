// What `trend` keeps of its runs, and the searches over that. Each search adds rows or notes.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gate/levels.hpp"
#include "gate/trend.hpp"

namespace readbench {

struct FleetRun {
  Timestamp date{};
  std::string host;
  const TextMap* facts = nullptr;
  TextMap absences;  // by case: why it has no figure
  bool has_failure = false;
};

// A figure in one run.
struct HistoryPoint {
  Timestamp date{};
  std::size_t run = 0;
  double log_time = 0;  // of a rate, the logarithm's negative
  const TextMap* host_facts = nullptr;
  const TextMap* case_facts = nullptr;

  [[nodiscard]] TextMap facts() const {
    auto all = *host_facts;
    all.insert(case_facts->begin(), case_facts->end());
    return all;
  }
};

struct FleetFigure {
  std::string name;
  std::string measurement;
  Better better = Better::lower;
  std::vector<HistoryPoint> points;  // of all hosts
};

struct Fleet {
  std::vector<FleetRun> runs;
  std::map<std::string, FleetFigure> figures;  // by figure_key
  std::set<TextMap> facts;                     // which runs and points share
  std::set<std::string> not_positive;
};

// A figure on one host, oldest first.
struct History {
  const FleetFigure* figure = nullptr;
  std::string host;
  std::vector<HistoryPoint> points;
  LevelFit fit;

  // With the levels `before` and `after`, as logarithms of times, and dated by the point at `position`.
  [[nodiscard]] TrendRow row(Standing standing, double before, double after, std::size_t position) const;
};

using Histories = std::vector<const History*>;
using TrendRows = std::vector<TrendRow>;

// Of one host. Here and below, `least_change` is the logarithm of a ratio.
void find_shifts(const Histories& host, double least_change, TrendRows& rows);

// Of one host, whose runs are given oldest first. Returns the histories that have not ended.
Histories find_absences(const Histories& host, std::span<const FleetRun* const> runs, TrendRows& rows);

// Whether something that happened at `dates`, oldest first, should long have happened again by `now`.
bool is_overdue(std::span<const Timestamp> dates, Timestamp now);

// Returns the hosts that had a peer.
std::set<std::string> find_slow_hosts(const Histories& all, double least_change, TrendRows& rows);

// Google Benchmark's files name no CPU, and its count and caches stand in.
std::string cpu_of(const TextMap& facts);

std::vector<TrendFinding> grouped_by_cause(TrendRows rows);

// 2026-11-07
std::string day_of(Timestamp time);

}  // namespace readbench
