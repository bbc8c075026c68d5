// Boost.Math is slow to compile, so it has this file to itself.
#include <boost/math/distributions/students_t.hpp>

#include "gate/noise.hpp"

namespace readbench {

double student_t(std::size_t degrees, double chance) {
  return quantile(complement(boost::math::students_t(static_cast<double>(degrees)), chance / 2));
}

}  // namespace readbench
