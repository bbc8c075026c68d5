#include "questions/observed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace readbench {

bool reproduces(double measured, double observed) {
  return std::max(measured / observed, observed / measured) <= reproduces_within;
}

Explanation explain_observed(double observed, const std::vector<StageTime>& all_stages) {
  double total = 0;
  for (const auto& stage : all_stages) total += stage.seconds;
  // A stage that small would fit into any account, and say nothing.
  auto stages = all_stages;
  std::erase_if(stages, [&](const StageTime& stage) { return stage.seconds < 0.02 * observed; });

  Explanation best{.unexplained_seconds = std::max(0.0, observed - total)};
  double best_sum = 0;
  for (unsigned chosen = 1; chosen < 1U << stages.size(); ++chosen) {
    double sum = 0;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      sum += stages[i].seconds;
      names.push_back(stages[i].name);
    }
    if (reproduces(sum, observed) && std::abs(sum - observed) < std::abs(best_sum - observed)) {
      best_sum = sum;
      best.stages = names;
    }
  }

  if (!best.stages.empty()) {
    best.text =
        fmt::format("{} could account for it ({} here)", join(best.stages, " + "), format_seconds(best_sum));
  } else if (observed > total) {
    best.text = fmt::format("all the measured stages account for only {}", format_seconds(total));
  } else {
    best.text = fmt::format(
        "it is below the baseline's {} and matches no choice of its stages, so your readback differs from "
        "the baseline (see --dest and --kernel)",
        format_seconds(total));
  }
  best.text += best.unexplained_seconds > 0
                   ? fmt::format("; {} remains unexplained.", format_seconds(best.unexplained_seconds))
                   : "; nothing remains unexplained.";
  return best;
}

}  // namespace readbench
