readbench_library(scenario
  SOURCES method_spec.cpp card.cpp description.cpp device_image.cpp flag_rules.cpp mesh.cpp ops_profile.cpp presets.cpp
          printed_tensor.cpp read_plan.cpp reshape.cpp shape_text.cpp sources.cpp workload.cpp workload_name.cpp
          workload_spec.cpp
  PUBLIC readbench_hugepage readbench_results
  PRIVATE fmt::fmt)
