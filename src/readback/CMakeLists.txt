readbench_library(readback
  SOURCES conversion_check.cpp destination.cpp destination_heap.cpp host_type.cpp mesh_join.cpp mesh_readback.cpp
          pass.cpp pass_plan.cpp pipeline.cpp plain_conversion.cpp plain_strip.cpp readback.cpp strategy.cpp
          ttnn_loops.cpp ttnn_passes.cpp upload.cpp
  PUBLIC readbench_dispatch
  PRIVATE readbench_convert fmt::fmt)

# The baseline must be as fast as a release build of the user's, and the check must keep up with it.
set_source_files_properties(conversion_check.cpp plain_conversion.cpp plain_strip.cpp ttnn_loops.cpp
  PROPERTIES COMPILE_OPTIONS -O3)
