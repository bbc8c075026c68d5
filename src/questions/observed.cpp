#include "questions/observed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace readbench {

double mismatch(double measured, double observed) {
  return std::max(measured / observed, observed / measured);
}

Explanation explain_observed(double observed, const std::vector<StageTime>& all_stages) {
  double total = 0;
  for (const auto& stage : all_stages) total += stage.seconds;
  // A stage that small would fit into any account, and say nothing.
  auto stages = all_stages;
  std::erase_if(stages, [&](const StageTime& stage) { return stage.seconds < 0.02 * observed; });

  Explanation best{.unexplained_seconds = std::max(0.0, observed - total)};
  double best_sum = 0;
  std::vector<std::string> nearest;
  for (unsigned chosen = 1; chosen < 1U << stages.size(); ++chosen) {
    double sum = 0;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      sum += stages[i].seconds;
      names.push_back(stages[i].name);
    }
    if (nearest.empty() || mismatch(sum, observed) < mismatch(best_sum, observed)) {
      best_sum = sum;
      nearest = names;
    }
  }

  const auto account = fmt::format("{} ({} here)", join(nearest, " + "), format_seconds(best_sum));
  if (!nearest.empty() && mismatch(best_sum, observed) <= reproduces_within) {
    best.stages = nearest;
    best.text = account + " could account for it";
  } else if (observed > total) {
    best.text = "all the measured stages account for only " + format_seconds(total);
  } else {
    best.text =
        "the baseline takes longer, and no choice of its stages is within 25%; the nearest is " + account;
  }
  best.text += best.unexplained_seconds > 0
                   ? fmt::format("; {} remains unexplained.", format_seconds(best.unexplained_seconds))
                   : ". No time is left unexplained.";
  return best;
}

}  // namespace readbench
