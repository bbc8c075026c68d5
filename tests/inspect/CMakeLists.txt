readbench_test(inspect SOURCES damage_test.cpp replay_test.cpp LIBRARIES readbench_inspect)
target_compile_definitions(inspect_test PRIVATE READBENCH_TRACE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

find_package(OpenCL QUIET)
if(OpenCL_FOUND AND TARGET readbench_plugin_opencl_layer)
  add_executable(opencl_subject opencl_subject.cpp)
  readbench_configure(opencl_subject)
  # Optimising would inline the functions that the tests look for.
  target_compile_options(opencl_subject PRIVATE -O0 -g)
  target_link_libraries(opencl_subject PRIVATE OpenCL::OpenCL Threads::Threads)

  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/readback_loop readback_loop)
  readbench_configure(readback_loop)
endif()

readbench_program_test(test_inspect.py)
readbench_program_test(test_trace_files.py)
readbench_program_test(test_tracers.py)
readbench_program_test(test_record.py device)
