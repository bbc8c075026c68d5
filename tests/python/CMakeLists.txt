# The distribution's own Python comes first, since that is the one that its numpy and pytest packages serve.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin DOC "The Python that runs the package's tests")
if(NOT TARGET readbench_python OR NOT Python_EXECUTABLE)
  return()
endif()
add_test(NAME python
  COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES LABELS program TIMEOUT 300
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;READBENCH_BUILD=${PROJECT_BINARY_DIR}")
