readbench_test(record SOURCES csv_writer_test.cpp profiler_test.cpp result_files_test.cpp LIBRARIES readbench_result_writer)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/profiler example)
readbench_configure(profiler_example)
readbench_program_test(test_profiler_example.py)
