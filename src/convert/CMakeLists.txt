readbench_library(convert PUBLIC readbench_kernels
  SOURCES block_tables.cpp conversion.cpp cut_page.cpp decode.cpp encode.cpp join.cpp mesh_placement.cpp
          plain_rows.cpp tile_kernels.cpp worker_threads.cpp)

# Each of these compiles the same loops for one of Highway's targets, so none can share a unity file.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(isa_sources isa_avx2.cpp isa_avx512.cpp)
else()
  set(isa_sources isa_neon.cpp)
endif()
target_sources(readbench_convert PRIVATE ${isa_sources})
set_source_files_properties(${isa_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(readbench_convert SYSTEM PRIVATE ${READBENCH_HIGHWAY_INCLUDE_DIR})

# These loops are what is measured, so they are optimised alike in every build type.
if(NOT READBENCH_SANITIZE)
  target_compile_options(readbench_convert PRIVATE -O2 -falign-loops=32)
endif()

add_library(readbench::convert ALIAS readbench_convert)
