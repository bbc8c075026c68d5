cmake_minimum_required(VERSION 3.22)
project(profiler_example LANGUAGES CXX)

if(NOT TARGET readbench::profiler)
  find_package(readbench REQUIRED)
endif()

add_executable(profiler_example readback.cpp)
target_link_libraries(profiler_example PRIVATE readbench::profiler readbench::copy)
