find_package(ZLIB REQUIRED)
find_package(SQLite3 3.36 REQUIRED)
find_path(READBENCH_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED DOC "The folder that holds rapidjson/")

readbench_library(inspect
  SOURCES burst.cpp call_sites.cpp chrome_events.cpp chrome_trace.cpp database.cpp host_lanes.cpp idle_time.cpp
          inspection.cpp inspection_data.cpp launch_order.cpp nsight_trace.cpp program_graph.cpp
          replay.cpp rocpd_trace.cpp sites.cpp timeline.cpp timeline_builder.cpp trace_bytes.cpp trace_reader.cpp
          trace_site.cpp wording.cpp
  PUBLIC readbench_advice
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB)
target_include_directories(readbench_inspect SYSTEM PRIVATE ${READBENCH_RAPIDJSON_INCLUDE})
if(READBENCH_SANITIZE)
  # RapidJSON 1.1 adds to a null pointer to learn that its stack has no room yet.
  target_compile_options(readbench_inspect PRIVATE -fno-sanitize=pointer-overflow)
  # It loops over every byte of a trace.
  set_source_files_properties(chrome_events.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

# The harness writes its traces with this too.
readbench_library(chrome_trace
  SOURCES chrome_trace_writer.cpp
  PUBLIC readbench_result_writer nlohmann_json::nlohmann_json
  PRIVATE fmt::fmt)

# The recorder.
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
target_sources(readbench_inspect PRIVATE
  chrome_writer.cpp layer_logs.cpp recorder.cpp recording_file.cpp supervisor.cpp symbols.cpp user_frames.cpp)
target_link_libraries(readbench_inspect PRIVATE readbench_chrome_trace PkgConfig::libdw)

# The layer calls only what the loader hands it, so it needs OpenCL's headers and not its library.
find_path(READBENCH_OPENCL_LAYER_INCLUDE CL/cl_layer.h DOC "The folder that holds CL/cl_layer.h")
if(READBENCH_OPENCL_LAYER_INCLUDE AND NOT READBENCH_OPENCL STREQUAL "OFF")
  readbench_plugin(opencl_layer
    SOURCES layer/call_stacks.cpp layer/commands.cpp layer/layer.cpp layer/log_writer.cpp layer/new_pages.cpp
            layer/python_frames.cpp layer/recording.cpp
    PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(readbench_plugin_opencl_layer SYSTEM PRIVATE ${READBENCH_OPENCL_LAYER_INCLUDE})
  # A loader may close the layer before its handlers for exit and fork have run.
  target_link_options(readbench_plugin_opencl_layer PRIVATE LINKER:-z,nodelete)
  target_compile_definitions(readbench_plugin_opencl_layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
else()
  message(STATUS "readbench: the OpenCL recorder is not built (it needs CL/cl_layer.h, in opencl-c-headers)")
endif()
