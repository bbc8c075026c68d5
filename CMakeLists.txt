cmake_minimum_required(VERSION 3.22)
project(readbench VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Microbenchmarks for the host side of device readback and dispatch")

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Targets.cmake)

# Each folder uses only those above it.
add_subdirectory(src/kernels)
if(READBENCH_SUITE OR READBENCH_PROFILER)
  add_subdirectory(src/base)
  add_subdirectory(src/record)
endif()
if(READBENCH_SUITE)
  include(cmake/Packages.cmake)
  add_subdirectory(src/host)
  add_subdirectory(src/hugepage)
  add_subdirectory(src/tensor)
  add_subdirectory(src/dispatch)
  add_subdirectory(src/readback)
  add_subdirectory(src/harness)
  add_subdirectory(benches)
  add_subdirectory(src/analysis)
  add_subdirectory(src/questions)
  add_subdirectory(src/cli)
endif()

include(cmake/Install.cmake)

if(READBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
