readbench_library(kernels SOURCES geometry.cpp)
