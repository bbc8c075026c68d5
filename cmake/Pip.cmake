# pip builds the command too where its libraries are found. A trial configuration tells whether they are, so
# that they need no second list.
if(DEFINED READBENCH_SUITE)
  return()
endif()
execute_process(
  COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${PROJECT_BINARY_DIR}/trial -G ${CMAKE_GENERATOR}
          -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
          -DREADBENCH_CUDA=OFF -DREADBENCH_HIP=OFF -DREADBENCH_OPENCL=OFF -DREADBENCH_MPI=OFF
  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
if(failed)
  message(STATUS "readbench: only the package is built, and not the command, because of this:\n${reason}")
  set(READBENCH_SUITE OFF CACHE BOOL "")
endif()
