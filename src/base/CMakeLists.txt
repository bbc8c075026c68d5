find_package(fmt REQUIRED)

# The installed profiler links this library, so fmt is compiled in and leaves no dependency behind.
readbench_library(base
  SOURCES cpuinfo.cpp document.cpp files.cpp interrupt.cpp name_pattern.cpp process.cpp scratch_folder.cpp
          statistics.cpp table.cpp text.cpp units.cpp zones.cpp
  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)
