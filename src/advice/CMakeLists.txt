readbench_library(advice SOURCES fixes.cpp runtime_calls.cpp PUBLIC readbench_scenario PRIVATE fmt::fmt)
