if(CMAKE_CROSSCOMPILING)
  # Debian ships GoogleTest's sources for this purpose.
  set(READBENCH_GTEST_SOURCE /usr/src/googletest CACHE PATH "GoogleTest's sources, for a cross build")
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  add_subdirectory(${READBENCH_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
  target_compile_options(gtest PRIVATE -O0)
else()
  find_package(GTest REQUIRED)
endif()

# The GoogleTest program <name>_test. It may include "support/...", and READBENCH_TEST_DATA is a string in it.
function(readbench_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  readbench_configure(${name}_test)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE READBENCH_TEST_DATA="${READBENCH_TEST_DATA}")
  # Optimising GoogleTest's macros takes longer than running them.
  if(name STREQUAL kernels)
    target_compile_options(${name}_test PRIVATE -O1)
  else()
    target_compile_options(${name}_test PRIVATE -O0)
  endif()
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} $<TARGET_NAME_IF_EXISTS:GTest::gmock> GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS "unit;${ARG_LABELS}" TIMEOUT 400)
endfunction()

# A file of pytest tests that drive the built programs. conftest.py has their fixtures.
function(readbench_program_test file)
  find_program(READBENCH_PYTEST NAMES pytest-3 pytest REQUIRED)
  cmake_path(GET file STEM name)
  add_test(NAME ${name} COMMAND ${READBENCH_PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS "program;${ARGN}" TIMEOUT 500 ENVIRONMENT
    "READBENCH_BUILD=${PROJECT_BINARY_DIR};READBENCH_TEST_DATA=${READBENCH_TEST_DATA};PYTHONDONTWRITEBYTECODE=1")
  # The longest start first, so that none is left to run alone at the end.
  if(name MATCHES "^test_(devices|manual|questions|install|hosts)$")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()

add_subdirectory(kernels)
if(TARGET readbench_convert)
  add_subdirectory(convert)
endif()
if(NOT READBENCH_SUITE)
  return()
endif()

# The files mirror src/. Neighbouring folders share a program, since each one more is slow to compile and lint.
readbench_test(host LIBRARIES readbench_scenario
  SOURCES base/cpuinfo_test.cpp base/files_test.cpp base/statistics_test.cpp base/units_test.cpp
          host/pcie_link_test.cpp host/plan_test.cpp host/system_test.cpp hugepage/region_test.cpp
          scenario/card_test.cpp scenario/workload_test.cpp)
readbench_test(readback LIBRARIES readbench_readback readbench_cli_frame LABELS threads
  SOURCES host/team_test.cpp dispatch/soft_test.cpp readback/conversion_test.cpp readback/passes_test.cpp
          readback/readback_test.cpp)
readbench_test(harness LIBRARIES readbench_benches LABELS threads
  SOURCES harness/measure_test.cpp harness/sampler_test.cpp)

foreach(folder questions inspect python examples workloads results gate dispatch/backends report cli)
  add_subdirectory(${folder})
endforeach()
