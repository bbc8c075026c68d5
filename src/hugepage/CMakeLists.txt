readbench_library(hugepage
  SOURCES mapping.cpp pattern.cpp pool.cpp region.cpp
  PUBLIC readbench_host
  PRIVATE fmt::fmt PkgConfig::numa)
