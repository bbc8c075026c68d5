readbench_library(record
  SOURCES csv_writer.cpp record.cpp result_files.cpp
  PUBLIC readbench_base)
