readbench_library(gate
  SOURCES case_index.cpp change.cpp check.cpp compare.cpp direction.cpp figures.cpp host_steps.cpp
          levels.cpp measured_on.cpp noise.cpp renaming.cpp rounds.cpp shell_command.cpp slow_hosts.cpp targets.cpp
          trend.cpp trend_text.cpp
  PUBLIC readbench_results
  PRIVATE fmt::fmt Threads::Threads)
