cmake_minimum_required(VERSION 3.22)
project(readback_loop LANGUAGES CXX)

find_package(OpenCL 1.2 REQUIRED)
add_executable(readback_loop readback_loop.cpp)
target_compile_features(readback_loop PRIVATE cxx_std_20)
target_link_libraries(readback_loop PRIVATE OpenCL::OpenCL)
