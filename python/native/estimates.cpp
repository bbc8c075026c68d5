// The statistics that the programs use, for readbench.diagnose.
#include <cstddef>

#include "base/statistics.hpp"
#include "boundary.hpp"
#include "results/step_rows.hpp"

namespace readbench::python {

READBENCH_EXPORT int readbench_result_format() { return result_format; }

READBENCH_EXPORT Status readbench_median(const double* values, std::size_t count, Estimate* median) {
  return guarded([&] { *median = median_estimate({values, count}); });
}

READBENCH_EXPORT Status readbench_speedup(const double* baseline, const double* arm, std::size_t rounds,
                                          Estimate* speedup) {
  return guarded([&] { *speedup = paired_speedup({baseline, rounds}, {arm, rounds}); });
}

}  // namespace readbench::python
