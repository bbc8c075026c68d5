readbench_library(cli_inspect
  SOURCES commands.cpp inspection_output.cpp record_command.cpp
  PUBLIC readbench_cli_frame readbench_inspect
  PRIVATE fmt::fmt)
if(TARGET readbench_plugin_opencl_layer)
  add_dependencies(readbench_cli_inspect readbench_plugin_opencl_layer)
endif()
