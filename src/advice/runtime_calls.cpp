#include "advice/runtime_calls.hpp"

namespace readbench {
namespace {

RuntimeCalls gpu_calls(const std::string& api, const std::string& pin_new) {
  return {
      .async_copy = api + "MemcpyAsync",
      .wait = api + "StreamSynchronize",
      .batch_copy = api + "MemcpyBatchAsync",
      .build_graph = api + "StreamBeginCapture, " + api + "StreamEndCapture and " + api + "GraphInstantiate",
      .launch_graph = api + "GraphLaunch",
      .copy_2d = api + "Memcpy2DAsync",
      .pin_new = pin_new,
      .launch = api + "LaunchKernel",
      .mark_event = api + "EventRecord",
      .wait_for_event = api + "EventSynchronize"};
}

RuntimeCalls opencl_calls(const std::string& verb) {
  return {.async_copy = "clEnqueue" + verb + "Buffer with blocking set to CL_FALSE",
          .wait = "clFinish",
          .copy_2d = "clEnqueue" + verb + "BufferRect",
          .pin_new = "clCreateBuffer with CL_MEM_ALLOC_HOST_PTR and clEnqueueMapBuffer",
          .launch = "clEnqueueNDRangeKernel",
          .mark_event = "the read's own cl_event",
          .wait_for_event = "clWaitForEvents"};
}

RuntimeCalls torch_calls() {
  return {.async_copy = "copy_(source, non_blocking=True)",
          .wait = "torch.cuda.synchronize()",
          .build_graph = "torch.cuda.graph",
          .launch_graph = "the graph's replay()",
          .pin_new = "torch.empty(..., pin_memory=True)",
          .launch = "torch.cat or .contiguous()",
          .mark_event = "a torch.cuda.Event's record()",
          .wait_for_event = "the event's synchronize()"};
}

}  // namespace

RuntimeCalls calls_of(Runtime runtime, Direction direction) {
  switch (runtime) {
    case Runtime::cuda: return gpu_calls("cuda", "cudaHostAlloc");
    case Runtime::hip: return gpu_calls("hip", "hipHostMalloc");
    case Runtime::opencl: return opencl_calls(direction == Direction::to_device ? "Write" : "Read");
    case Runtime::torch: return torch_calls();
    case Runtime::tt_metal: break;
  }
  return {};
}

}  // namespace readbench
