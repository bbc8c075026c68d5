readbench_library(questions
  SOURCES answer.cpp arm.cpp arm_runner.cpp fit.cpp observed.cpp question.cpp
          ceiling/ceiling.cpp ceiling/ceiling_answer.cpp ceiling/conditions.cpp ceiling/link.cpp ceiling/link_answer.cpp
          diagnose/diagnose.cpp diagnose/diagnose_answer.cpp diagnose/diagnose_json.cpp diagnose/opening.cpp
          diagnose/plan.cpp diagnose/verdict.cpp
          padding/padding.cpp padding/padding_answer.cpp padding/prediction.cpp
          sweep/mode_map.cpp sweep/sweep.cpp sweep/sweep_answer.cpp
  PUBLIC readbench_inspect readbench_benches
  PRIVATE fmt::fmt)
