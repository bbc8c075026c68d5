# The loader refuses a plug-in that was built from other versions of these headers.
set(interface "")
foreach(header include/readbench/strip.hpp src/base/error.hpp src/base/zones.hpp src/scenario/extent.hpp
               src/scenario/read_method.hpp src/dispatch/device.hpp src/dispatch/backends/plugin.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} digest)
  string(SHA256 interface "${interface}${digest}")
endforeach()
add_compile_definitions(READBENCH_PLUGIN_INTERFACE="${interface}")

readbench_library(backends SOURCES loader.cpp shared_library.cpp PUBLIC readbench_base PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/Devices.cmake)
if(NOT (READBENCH_HAVE_CUDA OR READBENCH_HAVE_HIP OR READBENCH_HAVE_OPENCL))
  return()
endif()

# What every plug-in holds, compiled once.
add_library(readbench_queue OBJECT
  entry.cpp queue/graph_cache.cpp queue/kernel_plans.cpp queue/queue_device.cpp queue/workspace.cpp)
readbench_configure(readbench_queue)
set_target_properties(readbench_queue PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(readbench_queue PUBLIC readbench_base readbench_kernels)

set(gpu_sources gpu/context.cpp gpu/copier.cpp gpu/gpu_queue.cpp)

if(READBENCH_HAVE_CUDA)
  readbench_gpu_object(cuda_kernels CUDA gpu/kernels.cu)
  readbench_plugin(cuda SOURCES ${gpu_sources} ${cuda_kernels} PRIVATE readbench_queue readbench_cuda_runtime)
  if(READBENCH_HAVE_CUPTI)
    target_sources(readbench_plugin_cuda PRIVATE gpu/cupti_records.cpp gpu/cupti_timer.cpp)
    target_link_libraries(readbench_plugin_cuda PRIVATE readbench_cupti_headers ${CMAKE_DL_LIBS})
    cmake_path(GET READBENCH_CUPTI_FILE PARENT_PATH cupti_folder)
    set_property(TARGET readbench_plugin_cuda APPEND PROPERTY BUILD_RPATH ${cupti_folder})
    set_property(TARGET readbench_plugin_cuda APPEND PROPERTY INSTALL_RPATH ${cupti_folder})
  else()
    target_sources(readbench_plugin_cuda PRIVATE gpu/no_activity.cpp)
  endif()
endif()

if(READBENCH_HAVE_HIP)
  readbench_gpu_object(hip_kernels HIP gpu/kernels.cu)
  readbench_plugin(hip
    SOURCES ${gpu_sources} gpu/no_activity.cpp ${hip_kernels}
    PRIVATE readbench_queue readbench_hip_runtime)
endif()

if(READBENCH_HAVE_OPENCL)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS queue/kernel_bodies.hpp opencl/kernels.cl)
  file(READ queue/kernel_bodies.hpp kernel_bodies)
  file(READ opencl/kernels.cl kernels)
  configure_file(opencl/source.cpp.in opencl_source.cpp @ONLY)
  readbench_plugin(opencl
    SOURCES opencl/api.cpp opencl/command_events.cpp opencl/opencl_queue.cpp opencl/program.cpp
            ${CMAKE_CURRENT_BINARY_DIR}/opencl_source.cpp
    PRIVATE readbench_queue readbench_opencl_runtime)
endif()
