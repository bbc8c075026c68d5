if(NOT TARGET readbench_convert)
  return()
endif()
readbench_test(convert SOURCES convert_test.cpp reference.cpp LIBRARIES readbench_convert)
readbench_test(join SOURCES join_test.cpp reference.cpp LIBRARIES readbench_convert LABELS threads)
# The reference visits every value of every case.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)
if(READBENCH_SANITIZE OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(convert_test PRIVATE READBENCH_SLOW_TESTS)
  target_compile_definitions(join_test PRIVATE READBENCH_SLOW_TESTS)
endif()
if(READBENCH_SANITIZE STREQUAL thread OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(join_test PRIVATE READBENCH_NO_THREADS_AFTER_FORK)
endif()

# SVE can be 64 bytes wide under qemu, which cannot run AVX-512. That tests the same source at the same width.
if(CMAKE_CROSSCOMPILING AND CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu-aarch64)
  target_sources(convert_test PRIVATE wide_vectors.cpp)
  set_source_files_properties(wide_vectors.cpp PROPERTIES
    COMPILE_OPTIONS "-O1;-march=armv8.2-a+sve" SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(convert_test SYSTEM PRIVATE ${READBENCH_HIGHWAY_INCLUDE_DIR})
  target_compile_definitions(convert_test PRIVATE READBENCH_WIDE_VECTORS)
  set_tests_properties(convert PROPERTIES ENVIRONMENT QEMU_CPU=max,sve512=on,pauth=off)
endif()
