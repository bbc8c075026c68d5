cmake_minimum_required(VERSION 3.22)
project(slow_readback LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT TARGET readbench::copy)
  find_package(readbench REQUIRED)
endif()

add_executable(slow_readback host.cpp)
target_link_libraries(slow_readback PRIVATE readbench::copy readbench::convert)
add_executable(slow_readback_by_rows host_by_rows.cpp)
target_link_libraries(slow_readback_by_rows PRIVATE readbench::copy readbench::convert)

find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  add_executable(slow_readback_opencl opencl.cpp)
  target_link_libraries(slow_readback_opencl PRIVATE readbench::copy OpenCL::OpenCL)
  # A recording names the function that made each call, if the program exports it.
  set_target_properties(slow_readback_opencl PROPERTIES ENABLE_EXPORTS ON)
endif()
