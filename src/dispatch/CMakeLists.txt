add_subdirectory(backends)

readbench_library(dispatch
  SOURCES command_encoding.cpp record_reader.cpp soft_device.cpp soft_engine.cpp
  PUBLIC readbench_scenario readbench_backends
  PRIVATE fmt::fmt)
