readbench_library(scenario
  SOURCES card.cpp description.cpp device_image.cpp flag_rules.cpp memory_config.cpp mesh.cpp method_spec.cpp
          nd_shards.cpp ops_profile.cpp presets.cpp printed_mesh.cpp printed_tensor.cpp printed_text.cpp read_plan.cpp reshape.cpp
          shape_text.cpp sources.cpp workload.cpp workload_name.cpp workload_spec.cpp
  PUBLIC readbench_hugepage readbench_results
  PRIVATE fmt::fmt)
