// The page's verdict on several runs. It is `trend`'s, or where just two runs share a case, `compare`'s.
#pragma once

#include <span>

#include "results/json_text.hpp"
#include "results/run_folders.hpp"

namespace readbench {

// An object with two members, whose sentences use `short_names`. Runs and figures go by their positions in
// the page's data.
//
// `finding` is null where no two runs share a case and none is damaged. Else it has
//   source     "trend" or "compare"
//   failed     whether that command exits with 1
//   headline
//   sentences  [{standing, alarm, text}], worst first
//   notes      [text]
//
// `series` is [{name, measurement, higherIsBetter, lines}], worst first. So are its lines, one for each
// history:
//   name           its host; empty where all runs are one history
//   points         [[run, figure of that run]], oldest first
//   standing       one of standing_names, or of change_names from `compare`
//   alarm          whether that fails the gate
//   text           the standing in words, with its date; empty for `same`
//   before, after  the levels that the standing compares, or else the first and last values
//   change         `after` against `before`, in words
//   since          the run from which the standing shows, or null
Json standings_json(std::span<const Run> runs, std::span<const UnreadRun> unread, const TextMap& short_names);

}  // namespace readbench
