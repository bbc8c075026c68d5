readbench_library(questions
  SOURCES ceiling.cpp ceiling_conditions.cpp ceiling_survey.cpp checkup.cpp diagnose.cpp diagnose_arms.cpp
          inquiry.cpp observed.cpp padding.cpp plot.cpp prediction.cpp sweep.cpp wording.cpp
  PUBLIC readbench_benches readbench_analysis
  PRIVATE fmt::fmt)
