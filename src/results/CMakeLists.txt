find_package(nlohmann_json 3.10 REQUIRED)

# The half that writes is installed, as the profiler.
readbench_library(result_writer
  SOURCES csv_writer.cpp encoding.cpp profiler.cpp result_files.cpp step_rows.cpp
  PUBLIC readbench_base
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(readbench_result_writer PRIVATE READBENCH_PROFILER_VERSION="${PROJECT_VERSION}")

add_library(readbench::profiler ALIAS readbench_result_writer)

if(READBENCH_SUITE)
  readbench_library(results
    SOURCES benchmark_json.cpp csv_run.cpp csv_table.cpp input.cpp json_text.cpp run.cpp
            run_config.cpp spelling.cpp upstream_export.cpp
    PUBLIC readbench_result_writer
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
endif()
