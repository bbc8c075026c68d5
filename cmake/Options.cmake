option(READBENCH_SUITE "Build the programs, and not only the installed libraries" ${PROJECT_IS_TOP_LEVEL})
find_package(fmt QUIET)
find_package(nlohmann_json QUIET)
find_path(READBENCH_UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp DOC "The folder that holds utfcpp's utf8.h"
          NO_CMAKE_FIND_ROOT_PATH)
include(CMakeDependentOption)
cmake_dependent_option(READBENCH_PROFILER "Build readbench::profiler, even without the programs" ON
                       "fmt_FOUND;nlohmann_json_FOUND;READBENCH_UTFCPP_INCLUDE_DIR" OFF)
# Only Highway's headers are used, so the build machine's own serve a cross build too.
find_path(READBENCH_HIGHWAY_INCLUDE_DIR hwy/highway.h DOC "The folder that holds hwy/highway.h" NO_CMAKE_FIND_ROOT_PATH)
cmake_dependent_option(READBENCH_CONVERT "Build readbench::convert, even without the programs" ON
                       READBENCH_HIGHWAY_INCLUDE_DIR OFF)
if((READBENCH_SUITE OR READBENCH_PYTHON STREQUAL "ON") AND NOT READBENCH_HIGHWAY_INCLUDE_DIR)
  message(FATAL_ERROR "readbench::convert needs the headers of Highway 1.0.3 or later. Install libhwy-dev, or "
                      "name its prefix in CMAKE_PREFIX_PATH.")
endif()
option(READBENCH_INSTALL "Add our files to the installation" ${PROJECT_IS_TOP_LEVEL})
option(READBENCH_TESTS "Build the tests" OFF)
option(READBENCH_WERROR "Treat warnings as errors" OFF)
option(READBENCH_UNITY "Compile each folder as one large file, which is much faster" ON)
set(READBENCH_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
set(READBENCH_TEST_DATA "" CACHE PATH "A folder of public topologies and result files to test against")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Declares READBENCH_<name> as AUTO, ON or OFF.
function(readbench_optional_part name help)
  set(READBENCH_${name} AUTO CACHE STRING "${help}: AUTO, ON or OFF")
  set_property(CACHE READBENCH_${name} PROPERTY STRINGS AUTO ON OFF)
endfunction()

# Reports whether an optional part is built. `needs` says what to install when ON cannot be honoured.
function(readbench_report_part name found needs)
  if(found)
    message(STATUS "readbench: ${name} is built")
  elseif(READBENCH_${name} STREQUAL "ON")
    message(FATAL_ERROR "READBENCH_${name}=ON needs ${needs}")
  else()
    message(STATUS "readbench: ${name} is not built (READBENCH_${name}=${READBENCH_${name}}; it needs ${needs})")
  endif()
endfunction()
