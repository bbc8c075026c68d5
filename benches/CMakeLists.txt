readbench_library(benches
  SOURCES catalogue.cpp device_axes.cpp device_job.cpp device_steps.cpp dispatch_generate.cpp
          dispatch_latency.cpp dispatch_launch.cpp dispatch_link.cpp dispatch_pipeline.cpp dispatch_readback.cpp
          hugepage_acquire.cpp hugepage_copy.cpp hugepage_gather.cpp hugepage_read.cpp hugepage_write.cpp
          link_all_devices.cpp link_both_ways.cpp padding_decode.cpp padding_encode.cpp padding_join.cpp
          padding_readback.cpp upload_steps.cpp
  PUBLIC readbench_harness)
target_include_directories(readbench_benches PUBLIC ${PROJECT_SOURCE_DIR})
