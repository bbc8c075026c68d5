readbench_library(host
  SOURCES affinity.cpp cgroup.cpp facts.cpp memory.cpp plan.cpp team.cpp topology.cpp
  PUBLIC readbench_base readbench_kernels Threads::Threads
  PRIVATE fmt::fmt PkgConfig::hwloc)
