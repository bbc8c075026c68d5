find_path(READBENCH_BOOST_MATH_INCLUDE boost/math/distributions/students_t.hpp REQUIRED
          DOC "The folder that holds boost/math/")

readbench_library(gate
  SOURCES absences.cpp case_index.cpp change.cpp check.cpp compare.cpp course.cpp direction.cpp figures.cpp
          levels.cpp measured_on.cpp noise.cpp renaming.cpp rounds.cpp shell_command.cpp shifts.cpp slow_hosts.cpp
          student_t.cpp targets.cpp trend.cpp trend_text.cpp
  PUBLIC readbench_results
  PRIVATE fmt::fmt Threads::Threads)
target_include_directories(readbench_gate SYSTEM PRIVATE ${READBENCH_BOOST_MATH_INCLUDE})
set_source_files_properties(student_t.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
