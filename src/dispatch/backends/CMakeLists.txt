# The loader refuses a plug-in that was built from other versions of these headers.
set(interface "")
foreach(header include/readbench/strip.hpp src/base/error.hpp src/base/trace.hpp src/tensor/extent.hpp
               src/dispatch/device.hpp src/dispatch/backends/plugin.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} digest)
  string(SHA256 interface "${interface}${digest}")
endforeach()
add_compile_definitions(READBENCH_PLUGIN_INTERFACE="${interface}")

readbench_library(backends SOURCES loader.cpp PUBLIC readbench_base PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
