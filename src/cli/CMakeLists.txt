set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(readbench_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${version_source} -DVERSION=${PROJECT_VERSION}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake
  BYPRODUCTS ${version_source})

readbench_library(cli_frame
  SOURCES output.cpp parser.cpp program.cpp ${version_source}
  PUBLIC readbench_base
  PRIVATE CLI11::CLI11 spdlog::spdlog)
add_dependencies(readbench_cli_frame readbench_version)
# It changes with every commit, and its neighbours are slow to compile.
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(inspect)
add_subdirectory(results)

readbench_library(cli
  SOURCES commands.cpp completion_command.cpp describe_command.cpp describe_output.cpp doctor_command.cpp flags.cpp
          measuring_run.cpp question_commands.cpp question_options.cpp run_command.cpp
          run_flags.cpp workload_flags.cpp
  PUBLIC readbench_cli_inspect readbench_cli_results readbench_doctor readbench_questions
  PRIVATE fmt::fmt)

function(readbench_program name source)
  add_executable(${name} ${source})
  readbench_configure(${name})
  target_link_libraries(${name} PRIVATE readbench_cli ${ARGN})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

readbench_program(readbench main.cpp)
foreach(family hugepage dispatch padding)
  readbench_program(readbench-${family} family_main.cpp)
  target_compile_definitions(readbench-${family} PRIVATE READBENCH_FAMILY="${family}")
endforeach()
readbench_program(clock-check clock_check_main.cpp benchmark::benchmark fmt::fmt)

# All that a user needs, without the tests.
get_property(plugins GLOBAL PROPERTY READBENCH_PLUGINS)
add_custom_target(readbench_programs)
add_dependencies(readbench_programs readbench readbench-hugepage readbench-dispatch readbench-padding clock-check ${plugins})
