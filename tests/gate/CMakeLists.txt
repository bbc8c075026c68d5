readbench_test(gate SOURCES fuzz_readers.cpp noise_test.cpp readers_test.cpp spelling_test.cpp trend_test.cpp
  LIBRARIES readbench_gate readbench_inspect)
target_compile_definitions(gate_test PRIVATE READBENCH_KEPT_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/data")

foreach(file test_benchmark_json.py test_check.py test_compare.py test_compare_exec.py test_export.py
             test_goldens.py test_result_files.py test_trend.py test_workflow.py)
  readbench_program_test(${file})
endforeach()

# To fuzz the readers, from the repository's root:
#   cmake --preset asan -B build-fuzz -DREADBENCH_FUZZ=ON -DREADBENCH_SANITIZE=fuzzer-no-link,address,undefined \
#     -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS"
#   cmake --build build-fuzz --target fuzz_readers && mkdir -p build-fuzz/corpus
#   build-fuzz/bin/fuzz_readers -runs=1000000 build-fuzz/corpus tests/gate/seeds tests/inspect/seeds
option(READBENCH_FUZZ "Build fuzz_readers, which needs Clang and READBENCH_SANITIZE=fuzzer-no-link,..." OFF)
if(READBENCH_FUZZ)
  add_executable(fuzz_readers fuzz_readers.cpp)
  readbench_configure(fuzz_readers)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_readers PRIVATE readbench_gate readbench_inspect)
  target_include_directories(fuzz_readers PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endif()
