find_package(GTest REQUIRED)

# The GoogleTest program <name>_test. It may include "support/...", and READBENCH_TEST_DATA is a string in it.
function(readbench_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  readbench_configure(${name}_test)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE READBENCH_TEST_DATA="${READBENCH_TEST_DATA}")
  # Optimising GoogleTest's macros takes longer than running them.
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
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
endfunction()

if(READBENCH_SUITE)
  add_subdirectory(record)
  add_subdirectory(analysis)
  add_subdirectory(dispatch/backends)
endif()
