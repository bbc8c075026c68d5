# A user's project. It takes readbench from an installation, or with READBENCH_URL through FetchContent.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(READBENCH_URL)
  include(FetchContent)
  FetchContent_Declare(readbench GIT_REPOSITORY ${READBENCH_URL} GIT_TAG main)
  FetchContent_MakeAvailable(readbench)
else()
  find_package(readbench 0.1 REQUIRED)
  add_executable(uses_profiler ../../examples/profiler/readback.cpp)
  target_link_libraries(uses_profiler PRIVATE readbench::profiler readbench::copy)
endif()

if(TARGET readbench::convert)
  add_executable(uses_convert uses_convert.cpp)
  target_link_libraries(uses_convert PRIVATE readbench::convert)
  add_executable(uses_join ../../examples/library/join.cpp)
  target_link_libraries(uses_join PRIVATE readbench::convert)
endif()

add_executable(uses_copy uses_copy.cpp)
target_link_libraries(uses_copy PRIVATE readbench::copy)
install(TARGETS uses_copy)
