readbench_library(kernels SOURCES buffer_pool.cpp cache.cpp control_groups.cpp cpu.cpp geometry.cpp kernels.cpp library.cpp strip.cpp)

# One file per instruction set, each with its own flags. They stay out of the unity build, and define only
# templates of their own types, so that no other file can end up calling code that the CPU lacks.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(isa_sources isa_sse2.cpp isa_avx2.cpp isa_avx512.cpp isa_avx512_vbmi.cpp)
  set_source_files_properties(isa_sse2.cpp PROPERTIES COMPILE_OPTIONS "-mprfchw")
  set_source_files_properties(isa_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mprfchw;-mavx2")
  set_source_files_properties(isa_avx512.cpp PROPERTIES COMPILE_OPTIONS "-mprfchw;-mavx512f")
  set_source_files_properties(isa_avx512_vbmi.cpp PROPERTIES COMPILE_OPTIONS "-mprfchw;-mavx512f;-mavx512bw;-mavx512vbmi")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(isa_sources isa_neon.cpp)
else()
  message(FATAL_ERROR "readbench has kernels for x86-64 and aarch64, not for ${CMAKE_SYSTEM_PROCESSOR}")
endif()
target_sources(readbench_kernels PRIVATE ${isa_sources})
set_source_files_properties(${isa_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The kernels are what is measured, so they are optimised alike in every build type.
if(NOT READBENCH_SANITIZE)
  target_compile_options(readbench_kernels PRIVATE -O2 -falign-loops=32)
endif()

add_library(readbench::copy ALIAS readbench_kernels)
