readbench_library(analysis
  SOURCES fit.cpp verdict.cpp
  PUBLIC readbench_record
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
