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

add_subdirectory(results)

add_executable(readbench main.cpp)
readbench_configure(readbench)
target_link_libraries(readbench PRIVATE readbench_cli_results)
