// How fast can this host copy out of a hugepage, and how far is my figure from that?
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "questions/answer.hpp"
#include "questions/ceiling/conditions.hpp"
#include "questions/ceiling/link.hpp"
#include "questions/observed.hpp"

namespace readbench {

struct CeilingOptions {
  Question question;
  std::optional<std::size_t> bytes;  // in place of the workload's
  std::vector<std::size_t> threads;
  bool conditions = true;
  std::optional<Observed> observed;
  Cache cache = Cache::cold;
  std::vector<DeviceName> other_devices;  // to read at once with the question's own
  double seconds = 13;
};

// Each list of arms comes from rounds of its own.
struct CeilingArms {
  std::vector<Arm> kernels;  // memcpy first
  std::vector<Condition> conditions;
  std::vector<Arm> by_condition;
  std::vector<Arm> numa;
  LinkArms link;
};

// A way to copy that the user's figure is held against.
struct Likeness {
  std::string name;
  std::string meaning;
  double rate = 0;
};

struct ObservedCopy {
  double rate = 0;
  bool against_link = false;  // a real device's reads never pass through the CPU's copy
  double fraction = 0;        // of that ceiling
  std::vector<Likeness> reproduced_by;
  std::optional<Likeness> nearest;
};

struct CeilingFinding {
  CeilingOptions options;
  RunFacts run_facts;
  CeilingArms arms;
  std::size_t best = 0;  // of arms.kernels
  std::optional<Estimate> huge_destination_speedup;

  // Over memcpy, where the result is read straight away.
  std::optional<Estimate> copy_then_read_speedup;
  std::optional<Estimate> copy_for_reading_speedup;

  std::optional<LinkFinding> link;
  std::optional<ObservedCopy> observed;
};

CeilingFinding find_ceiling(const CeilingOptions& options, CeilingArms arms, RunFacts run_facts);

CeilingFinding ask(const CeilingOptions& options, RunContext& context, RunLog& log);
Answer answer_of(const CeilingFinding& finding);

}  // namespace readbench
