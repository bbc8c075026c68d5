readbench_library(cli_results
  SOURCES commands.cpp
  PUBLIC readbench_cli_frame readbench_analysis
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
