readbench_library(readback
  SOURCES destination.cpp pipeline.cpp readback.cpp strategy.cpp
  PUBLIC readbench_dispatch
  PRIVATE fmt::fmt)
