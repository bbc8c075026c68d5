# CUPTI steps through a buffer by the sizes of its newest records, which grow even within a major version.
if(READBENCH_HAVE_CUPTI)
  set(header ${READBENCH_CUPTI_INCLUDE}/cupti_activity.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} declarations)
  foreach(kind Kernel Memcpy)
    string(REGEX MATCHALL "CUpti_Activity${kind}[0-9]+" versions "${declarations}")
    list(SORT versions COMPARE NATURAL)
    list(GET versions -1 newest)
    string(TOUPPER ${kind} name)
    add_compile_definitions(READBENCH_CUPTI_${name}_RECORD=${newest})
  endforeach()
endif()

readbench_test(devices
  SOURCES conformance_test.cpp faults_test.cpp gpu_double_test.cpp loader_test.cpp main.cpp real_device_test.cpp
  LIBRARIES readbench_dispatch readbench_kernels Threads::Threads ${CMAKE_DL_LIBS})

get_property(plugins GLOBAL PROPERTY READBENCH_PLUGINS)
set(doubles_folder ${CMAKE_CURRENT_BINARY_DIR}/runtimes)
add_subdirectory(doubles)
add_dependencies(devices_test foreign_plugin ${plugins})
target_compile_definitions(devices_test PRIVATE READBENCH_FOREIGN_PLUGIN="$<TARGET_FILE:foreign_plugin>")

if(READBENCH_HAVE_CUPTI)
  target_sources(devices_test PRIVATE
    cupti_records_test.cpp ${PROJECT_SOURCE_DIR}/src/dispatch/backends/gpu/cupti_records.cpp)
  target_link_libraries(devices_test PRIVATE readbench_cupti_headers)
  target_compile_definitions(devices_test PRIVATE READBENCH_CUPTI_FILE="${READBENCH_CUPTI_FILE}")
endif()

# The same suite on each back end's first device, which is a skip where there is none, and over its double.
set(leaks LSAN_OPTIONS=set:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/pocl.supp)
foreach(backend cuda hip opencl)
  add_test(NAME devices_${backend} COMMAND devices_test --gtest_brief=1 ${backend}:0)
  set_tests_properties(devices_${backend} PROPERTIES LABELS "unit;device" TIMEOUT 400 SKIP_RETURN_CODE 77
    ENVIRONMENT_MODIFICATION ${leaks})
  if(TARGET ${backend}_double)
    add_test(NAME devices_${backend}_double COMMAND devices_test --gtest_brief=1 ${backend}:0 --double)
    set_tests_properties(devices_${backend}_double PROPERTIES LABELS "unit;device" TIMEOUT 400
      ENVIRONMENT_MODIFICATION "${leaks};LD_LIBRARY_PATH=path_list_prepend:${doubles_folder}")
  endif()
endforeach()

# Oclgrind checks every access and call, and runs the kernels with a GPU's many threads to a block. It is slow, so
# it gets the tests that are small. Whatever it finds, it only prints. Its check for uninitialized values is off,
# as it takes what the host wrote to a mapped buffer for unwritten.
find_program(READBENCH_OCLGRIND oclgrind)
if(READBENCH_HAVE_OPENCL AND READBENCH_OCLGRIND AND NOT READBENCH_SANITIZE)
  set(small *FirstAndTheLastByte *PacksTilesOfEveryShape *PacksRowsOfAnyLength* *EmptyLaunch* *CountsCommands*
            *UploadsBlocks* *ASibling* *Copies2D* *AnotherTarget* *EveryArgument*)
  list(JOIN small ":" small)
  add_test(NAME devices_oclgrind COMMAND ${READBENCH_OCLGRIND} --check-api --data-races
    $<TARGET_FILE:devices_test> --gtest_brief=1 --gtest_filter=${small} opencl:0)
  set_tests_properties(devices_oclgrind PROPERTIES LABELS "unit;device" TIMEOUT 400
    FAIL_REGULAR_EXPRESSION "Oclgrind - |OCLGRIND FATAL|Invalid |[Dd]ata race|Unaligned|divergence")
endif()

if(READBENCH_HAVE_CUDA)
  add_executable(bare_copy bare_copy.cpp)
  readbench_configure(bare_copy)
  target_include_directories(bare_copy PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(bare_copy PRIVATE readbench_backends readbench_cuda_runtime)
  add_dependencies(bare_copy readbench_plugin_cuda)
endif()

readbench_program_test(test_devices.py device)
readbench_program_test(test_device_questions.py device)
set_tests_properties(test_devices test_device_questions PROPERTIES ENVIRONMENT_MODIFICATION ${leaks})
