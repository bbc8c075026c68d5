readbench_library(cli_inspect
  SOURCES commands.cpp inspection_output.cpp record_command.cpp
  PUBLIC readbench_cli_frame readbench_inspect
  PRIVATE readbench_report fmt::fmt)
