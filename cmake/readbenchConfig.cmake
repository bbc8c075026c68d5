# readbench::copy (copy.hpp and strip.hpp) and readbench::profiler (profiler.hpp). Neither needs another package.
include("${CMAKE_CURRENT_LIST_DIR}/readbenchTargets.cmake")
