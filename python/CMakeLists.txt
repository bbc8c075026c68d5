# The Python package. pip installs it; any other build leaves it in python/, ready for PYTHONPATH.
# Its library has a C interface, so building it needs no Python.
readbench_optional_part(PYTHON "Build the Python package")
if(READBENCH_PYTHON STREQUAL "OFF")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/readbench)
add_library(readbench_python MODULE native/arrays.cpp native/estimates.cpp)
readbench_configure(readbench_python)
target_link_libraries(readbench_python PRIVATE readbench_convert)
if(TARGET readbench_result_writer)
  target_sources(readbench_python PRIVATE native/runs.cpp)
  target_link_libraries(readbench_python PRIVATE readbench_result_writer)
else()
  # The rest of that folder needs libraries that this build lacks.
  target_sources(readbench_python PRIVATE ${PROJECT_SOURCE_DIR}/src/base/statistics.cpp)
endif()
target_compile_definitions(readbench_python PRIVATE READBENCH_PACKAGE_VERSION="${PROJECT_VERSION}")
target_link_options(readbench_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(readbench_python PROPERTIES
  OUTPUT_NAME readbench CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})

if(NOT SKBUILD)
  foreach(file __init__.py _answer.py _arms.py _arrays.py _diagnose.py _native.py _runs.py _shards.py _ttnn.py
               _types.py py.typed)
    configure_file(readbench/${file} ${package}/${file} COPYONLY)
  endforeach()
  # Where scripts/wheel.sh gathers the same files as pip does.
  set(SKBUILD_PLATLIB_DIR platlib)
  set(SKBUILD_DATA_DIR data)
endif()

# What a wheel holds beside the Python files. pip puts its data folder at the environment's root, so the command
# lands in bin/ and finds its plug-ins as it does anywhere else.
set(for_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
add_custom_target(readbench_wheel DEPENDS readbench_python)
install(TARGETS readbench_python DESTINATION ${SKBUILD_PLATLIB_DIR}/readbench ${for_wheel})
if(READBENCH_SUITE)
  get_property(plugins GLOBAL PROPERTY READBENCH_PLUGINS)
  add_dependencies(readbench_wheel readbench ${plugins})
  install(TARGETS readbench DESTINATION ${SKBUILD_DATA_DIR}/bin ${for_wheel})
  install(TARGETS ${plugins} DESTINATION ${SKBUILD_DATA_DIR}/${READBENCH_PLUGIN_DIR} ${for_wheel})
  install(PROGRAMS ../scripts/hugepages.sh DESTINATION ${SKBUILD_DATA_DIR}/bin RENAME readbench-pool ${for_wheel})
endif()
