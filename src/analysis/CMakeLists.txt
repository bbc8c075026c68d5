readbench_library(analysis
  SOURCES benchmark_cases.cpp benchmark_json.cpp check.cpp compare.cpp conditions.cpp csv_run.cpp csv_table.cpp
          figures.cpp fit.cpp input.cpp json_text.cpp judge.cpp noise.cpp run.cpp run_config.cpp spelling.cpp
          targets.cpp upstream_export.cpp verdict.cpp
  PUBLIC readbench_record
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# A second batch would compile the JSON library again.
set_target_properties(readbench_analysis PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(report)
