readbench_library(harness
  SOURCES axes.cpp axis_use.cpp benchmark_reporters.cpp calibration.cpp case.cpp case_runner.cpp case_selection.cpp case_setup.cpp
          contention.cpp google_benchmark.cpp kernel_choice.cpp kernel_guard.cpp launcher.cpp measure.cpp
          operation_builder.cpp rank_merge.cpp rows.cpp run_context.cpp run_log.cpp sampler.cpp trace_file.cpp
          trace_pass.cpp
  PUBLIC readbench_readback readbench_result_writer nlohmann_json::nlohmann_json
  PRIVATE readbench_chrome_trace benchmark::benchmark fmt::fmt ${CMAKE_DL_LIBS})

readbench_optional_part(MPI "Measure several ranks at once")
if(NOT READBENCH_MPI STREQUAL "OFF")
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
readbench_report_part(MPI "${MPI_CXX_FOUND}" "an MPI library, such as Debian's libopenmpi-dev")
if(MPI_CXX_FOUND AND NOT READBENCH_MPI STREQUAL "OFF")
  readbench_plugin(mpi SOURCES mpi_ranks.cpp PRIVATE MPI::MPI_CXX)
endif()

readbench_optional_part(TRACY "Send the traced pass's zones to Tracy as well")
set(tracy_found OFF)
if(READBENCH_TRACY STREQUAL "ON")
  find_package(Tracy CONFIG QUIET)
  set(tracy_found ${Tracy_FOUND})
endif()
# Tracy's client listens on a port from the program's start, so AUTO leaves it out.
readbench_report_part(TRACY ${tracy_found} "READBENCH_TRACY=ON and Tracy's client library")
if(tracy_found)
  target_sources(readbench_harness PRIVATE tracy_sink.cpp)
  target_compile_definitions(readbench_harness PRIVATE READBENCH_TRACY)
  target_link_libraries(readbench_harness PRIVATE Tracy::TracyClient)
endif()
