readbench_test(questions LIBRARIES readbench_cli
  SOURCES advice_test.cpp diagnose_test.cpp other_questions_test.cpp reasoning_test.cpp)
