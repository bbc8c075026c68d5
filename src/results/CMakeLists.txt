find_package(nlohmann_json 3.10 REQUIRED)
if(NOT READBENCH_UTFCPP_INCLUDE_DIR)
  message(FATAL_ERROR "readbench needs the header utf8.h. Install libutfcpp-dev, or name its prefix in CMAKE_PREFIX_PATH.")
endif()

# The half that writes is installed, as the profiler.
readbench_library(result_writer
  SOURCES csv_writer.cpp encoding.cpp json_text.cpp profiler.cpp result_files.cpp step_rows.cpp
  PUBLIC readbench_base
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(readbench_result_writer SYSTEM PRIVATE ${READBENCH_UTFCPP_INCLUDE_DIR})
target_compile_definitions(readbench_result_writer PRIVATE READBENCH_PROFILER_VERSION="${PROJECT_VERSION}")

add_library(readbench::profiler ALIAS readbench_result_writer)

if(READBENCH_SUITE)
  find_path(READBENCH_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED DOC "The folder that holds rapidjson/")
  readbench_library(results
    SOURCES benchmark_json.cpp csv_run.cpp csv_table.cpp golden_json.cpp input.cpp json_input.cpp run.cpp
            run_config.cpp run_folders.cpp spelling.cpp upstream_export.cpp
    PUBLIC readbench_result_writer
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_include_directories(readbench_results SYSTEM PRIVATE ${READBENCH_UTFCPP_INCLUDE_DIR} ${READBENCH_RAPIDJSON_INCLUDE})
  if(READBENCH_SANITIZE)
    # RapidJSON 1.1 adds to a null pointer to learn that its stack has no room yet.
    target_compile_options(readbench_results PRIVATE -fno-sanitize=pointer-overflow)
  endif()
endif()
