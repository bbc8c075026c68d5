readbench_library(advice SOURCES runtime_calls.cpp PUBLIC readbench_scenario PRIVATE fmt::fmt)
