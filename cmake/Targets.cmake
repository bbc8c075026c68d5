set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Plug-ins lie at ../lib/readbench from the programs, in the build tree and once installed.
set(READBENCH_PLUGIN_DIR lib/readbench)

# Gives a target the project's warnings, sanitizers and include paths.
function(readbench_configure target)
  set(flags -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports these falsely inside std::string, std::optional and its own intrinsics.
    list(APPEND flags -Wno-restrict -Wno-maybe-uninitialized)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND READBENCH_UNITY)
    # GCC otherwise spends a tenth of its time collecting its own garbage. This lets it use 700 MiB first.
    list(APPEND flags --param=ggc-min-heapsize=716800)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # Clang 19 reports that libstdc++ 12's stable_sort uses a function that libstdc++ itself deprecates.
    list(APPEND flags -Wno-deprecated-declarations)
  endif()
  if(READBENCH_WERROR)
    list(APPEND flags -Werror)
  endif()
  if(READBENCH_SANITIZE)
    list(APPEND flags -fsanitize=${READBENCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${READBENCH_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${READBENCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The static library readbench_<name>, for one folder.
function(readbench_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(readbench_${name} STATIC ${ARG_SOURCES})
  readbench_configure(readbench_${name})
  target_compile_features(readbench_${name} PUBLIC cxx_std_20)
  # Optimising is most of a build's time. The sanitizers' builds spend it only on code that loops over data,
  # and the others spend little on code that is never timed.
  if(READBENCH_SANITIZE AND name MATCHES "^(kernels|convert|base|hugepage|scenario)$")
    target_compile_options(readbench_${name} PRIVATE -O1)
  elseif(NOT READBENCH_SANITIZE AND name MATCHES
         "^(advice|chrome_trace|cli.*|doctor|gate|inspect|questions|report|results)$")
    target_compile_options(readbench_${name} PRIVATE -O1)
  endif()
  if(TARGET readbench_headers)
    target_precompile_headers(readbench_${name} REUSE_FROM readbench_headers)
    target_link_libraries(readbench_${name} PRIVATE fmt::fmt)
  endif()
  target_link_libraries(readbench_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# The plug-in <name>.so, which the programs load at run time.
function(readbench_plugin name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PRIVATE" ${ARGN})
  add_library(readbench_plugin_${name} MODULE ${ARG_SOURCES})
  readbench_configure(readbench_plugin_${name})
  target_link_libraries(readbench_plugin_${name} PRIVATE ${ARG_PRIVATE})
  set_target_properties(readbench_plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${READBENCH_PLUGIN_DIR})
  set_property(GLOBAL APPEND PROPERTY READBENCH_PLUGINS readbench_plugin_${name})
  if(READBENCH_INSTALL)
    install(TARGETS readbench_plugin_${name} LIBRARY DESTINATION ${READBENCH_PLUGIN_DIR})
  endif()
endfunction()
