// The calls of the CUDA or HIP runtime that enqueue work, and those by which the compiler's own code
// registers its kernels. A kernel is run by calling its body on the CPU, for one thread after another.
#include <algorithm>
#include <cstring>
#include <utility>

#include "dispatch/backends/doubles/machine.hpp"
#include "dispatch/backends/queue/kernel_bodies.hpp"

using namespace readbench;
using namespace readbench::doubles;

namespace {

struct Rows {
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
};

// Checks a copy now, and gives the work that carries it out.
std::function<void()> checked_copy(void* to, const void* from, Rows rows, bool to_device, int device) {
  require(rows.bytes > 0 && rows.count > 0, "the copy is empty");
  const std::size_t to_bytes = (rows.count - 1) * rows.to_pitch + rows.bytes;
  const std::size_t from_bytes = (rows.count - 1) * rows.from_pitch + rows.bytes;
  machine().check_host(to_device ? from : to, to_device ? from_bytes : to_bytes);
  auto* target = to_device ? machine().resolve(to, to_bytes, device) : static_cast<std::byte*>(to);
  const auto* source =
      to_device ? static_cast<const std::byte*>(from) : machine().resolve(from, from_bytes, device);
  return [=] {
    for (std::size_t row = 0; row < rows.count; ++row) {
      std::memcpy(target + row * rows.to_pitch, source + row * rows.from_pitch, rows.bytes);
    }
  };
}

void enqueue_copy(void* to, const void* from, Rows rows, GPU(MemcpyKind) kind, gpu::Stream stream,
                  bool in_graph = false) {
  const bool to_device = kind == GPU(MemcpyHostToDevice);
  require(to_device || kind == GPU(MemcpyDeviceToHost), "the double does not know the direction");
  auto& queue = machine().stream(stream, true);
  auto work = checked_copy(to, from, rows, to_device, queue.device);
  if (queue.capture) {
    // Each launch checks the memory again, which may have gone since.
    queue.capture->emplace_back([=](gpu::Stream later) { enqueue_copy(to, from, rows, kind, later, true); });
    return;
  }
  const std::size_t bytes = rows.bytes * rows.count;
  machine().enqueue(queue,
                    {.to_device = to_device,
                     .bytes = bytes,
                     .in_graph = in_graph,
                     .planted_ns = cost_ns(in_graph ? "graph" : "copy", bytes)},
                    std::move(work));
}

FakeGraph& graph_of(void* handle) {
  require(machine().graphs.contains(handle), "the graph is unknown");
  return machine().graphs.at(handle);
}

gpu::Status destroy_graph(const char* name, void* handle) {
  const auto body = [&] {
    graph_of(handle);
    machine().graphs.erase(handle);
    --control().live_objects;
  };
  return call(name, body, true);
}

#if GPU_HAS_BATCH
// A batch has no order, and one record may stand for several of its copies: so backwards, and in threes.
void enqueue_batch(void* const* to, const void* const* from, const std::size_t* bytes, std::size_t count,
                   gpu::Stream stream) {
  auto& queue = machine().stream(stream);
  require(count > 0 && count <= 8192, "the batch is empty, or larger than every driver has survived");
  const bool to_device = reinterpret_cast<std::uintptr_t>(to[0]) / Machine::first_device_address == 1;
  for (std::size_t left = count; left > 0;) {
    Activity activity{.to_device = to_device, .copies = std::min<std::size_t>(left, 3)};
    std::vector<std::function<void()>> copies;
    while (copies.size() < activity.copies) {
      --left;
      void* const host = machine().host_end_of_batch(to_device ? from[left] : to[left], bytes[left]);
      copies.push_back(checked_copy(to_device ? to[left] : host, to_device ? host : from[left],
                                    {.bytes = bytes[left]}, to_device, queue.device));
      activity.planted_ns += cost_ns("batch-api", bytes[left]);
      activity.bytes += bytes[left];
    }
    machine().enqueue(queue, activity, [copies] {
      for (const auto& copy : copies) copy();
    });
  }
}
#endif

const std::string& kernel_name(const void* kernel) {
  require(machine().kernels.contains(kernel), "the kernel was never registered",
          GPU(ErrorInvalidDeviceFunction));
  return machine().kernels.at(kernel);
}

// Reads the arguments now, as a launch does.
std::function<void(Thread)> kernel_body(const std::string& name, void** arguments, int device) {
  const auto memory = [&](std::size_t index, std::size_t bytes) {
    return reinterpret_cast<Word1*>(machine().resolve(*static_cast<void**>(arguments[index]), bytes, device));
  };
  if (name == "readbench_pack") {
    const auto plan = *static_cast<PackPlan*>(arguments[2]);
    const Piece last = run_at(plan, plan.runs - 1);
    Word1* const to = memory(0, (plan.unpacks != 0 ? last.from : last.to) + last.bytes);
    Word1* const from = memory(1, (plan.unpacks != 0 ? last.to : last.from) + last.bytes);
    return [=](Thread thread) { pack_body(thread, to, from, plan); };
  }
  if (name == "readbench_gather") {
    const auto count = *static_cast<Word8*>(arguments[3]);
    const auto* pieces = reinterpret_cast<Piece*>(memory(2, count * sizeof(Piece)));
    for (Word8 i = 0; i < count; ++i) {
      memory(0, pieces[i].to + pieces[i].bytes);
      memory(1, pieces[i].from + pieces[i].bytes);
    }
    return [=, to = memory(0, 1), from = memory(1, 1)](Thread thread) {
      gather_body(thread, to, from, pieces, count);
    };
  }
  if (name == "readbench_busy") {
    return [total = reinterpret_cast<Word8*>(memory(0, sizeof(Word8))),
            steps = *static_cast<Word8*>(arguments[1])](Thread thread) { busy_body(thread, total, steps); };
  }
  if (const std::string sum = "readbench_sum_"; name.starts_with(sum)) {
    Word8 added = 1;
    for (std::size_t i = std::stoul(name.substr(sum.size())); --i > 0;)
      added += *static_cast<Word8*>(arguments[i]);
    return [=, total = reinterpret_cast<Word8*>(memory(0, sizeof(Word8)))](Thread /*thread*/) {
      *total += added;
    };
  }
  require(name == "readbench_empty", "the double has no body for the kernel");
  return [](Thread /*thread*/) {};
}

void* fat_binary = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" {

gpu::Status GPU(MemcpyAsync)(void* to, const void* from, std::size_t bytes, GPU(MemcpyKind) kind,
                             gpu::Stream stream) {
  return call(GPU_PREFIX "MemcpyAsync", [&] { enqueue_copy(to, from, {.bytes = bytes}, kind, stream); });
}

gpu::Status GPU(Memcpy2DAsync)(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                               std::size_t width, std::size_t height, GPU(MemcpyKind) kind,
                               gpu::Stream stream) {
  return call(GPU_PREFIX "Memcpy2DAsync", [&] {
    require(width <= std::min(to_pitch, from_pitch) && std::max(to_pitch, from_pitch) <= Machine::max_pitch,
            "a pitch is below the width or above the limit", GPU(ErrorInvalidPitchValue));
    enqueue_copy(to, from, {width, height, to_pitch, from_pitch}, kind, stream);
  });
}

#if GPU_HAS_BATCH && defined(READBENCH_FOR_HIP)
hipError_t hipMemcpyBatchAsync(void** to, void** from, std::size_t* bytes, std::size_t count,
                               hipMemcpyAttributes* attributes, std::size_t* /*firsts*/,
                               std::size_t attribute_count, std::size_t* /*failed*/, hipStream_t stream) {
  return call("hipMemcpyBatchAsync", [&] {
    require(control().runtime_version >= 70'100'000 || HIP_VERSION >= 70'100'000,
            "this runtime has no such call");
    require(attributes == nullptr && attribute_count == 0, "some versions refuse any attributes");
    enqueue_batch(to, from, bytes, count, stream);
  });
}
#elif GPU_HAS_BATCH
#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const std::size_t* bytes,
                                 std::size_t count, cudaMemcpyAttributes* attributes, std::size_t* firsts,
                                 std::size_t attribute_count, cudaStream_t stream) {
#else
cudaError_t cudaMemcpyBatchAsync(void** to, void** from, std::size_t* bytes, std::size_t count,
                                 cudaMemcpyAttributes* attributes, std::size_t* firsts,
                                 std::size_t attribute_count, std::size_t* /*failed*/, cudaStream_t stream) {
#endif
  return call("cudaMemcpyBatchAsync", [&] {
    require(attribute_count == 1 && firsts[0] == 0, "the attributes must cover every copy");
    // Any other order would let the batch read before an earlier kernel has written.
    require(attributes[0].srcAccessOrder == cudaMemcpySrcAccessOrderStream,
            "the source is not read in stream order");
    enqueue_batch(to, from, bytes, count, stream);
  });
}
#endif

gpu::Status GPU(StreamBeginCapture)(gpu::Stream stream, GPU(StreamCaptureMode) /*mode*/) {
  return call(GPU_PREFIX "StreamBeginCapture", [&] { machine().stream(stream).capture.emplace(); });
}

// The capture ends even if this fails, and there is then no graph.
gpu::Status GPU(StreamEndCapture)(gpu::Stream stream, gpu::Graph* graph) {
  const auto captured = std::exchange(machine().streams.at(stream).capture, {});
  return call(GPU_PREFIX "StreamEndCapture", [&] {
    require(captured.has_value(), "the stream is not capturing");
    *graph = machine().new_handle<gpu::Graph>();
    machine().graphs[*graph] = captured.value_or(FakeGraph{});
  });
}

gpu::Status GPU(GraphInstantiateWithFlags)(gpu::GraphExec* built, gpu::Graph graph,
                                           unsigned long long flags) {
  return call(GPU_PREFIX "GraphInstantiateWithFlags", [&] {
    require(flags == 0, "the double does not know the flags");
    const FakeGraph& nodes = graph_of(graph);
    *built = machine().new_handle<gpu::GraphExec>();
    machine().graphs[*built] = nodes;
  });
}

#ifndef READBENCH_FOR_HIP
cudaError_t cudaGraphUpload(cudaGraphExec_t built, cudaStream_t stream) {
  return call("cudaGraphUpload", [&] {
    graph_of(built);
    machine().stream(stream).pending.emplace_back([]{});
  });
}
#endif

gpu::Status GPU(GraphLaunch)(gpu::GraphExec built, gpu::Stream stream) {
  return call(GPU_PREFIX "GraphLaunch", [&] {
    for (const auto& node : graph_of(built)) node(stream);
  });
}

gpu::Status GPU(GraphDestroy)(gpu::Graph graph) { return destroy_graph(GPU_PREFIX "GraphDestroy", graph); }
gpu::Status GPU(GraphExecDestroy)(gpu::GraphExec built) {
  return destroy_graph(GPU_PREFIX "GraphExecDestroy", built);
}

gpu::Status GPU(FuncGetAttributes)(GPU(FuncAttributes) * /*attributes*/, const void* kernel) {
  return call(GPU_PREFIX "FuncGetAttributes", [&] { kernel_name(kernel); });
}

gpu::Status GPU(LaunchKernel)(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              std::size_t shared_bytes, gpu::Stream stream) {
  return call(GPU_PREFIX "LaunchKernel", [&] {
    auto& queue = machine().stream(stream, true);
    require(queue.device == Machine::current_device(), "the stream is not the current device's");
    require(grid.x > 0 && block.x > 0 && block.x <= 1024 && Word8{grid.x} * block.x < Word8{1} << 32 &&
                grid.y * grid.z * block.y * block.z == 1 && shared_bytes == 0,
            "the grid is beyond the limits", GPU(ErrorInvalidConfiguration));
    const auto& name = kernel_name(kernel);
    // The kernels promise to be right on any grid. A small one makes them loop, as only huge tensors would.
    const Word8 blocks = std::min(grid.x, 61U);
    const auto work = [=, body = kernel_body(name, arguments, queue.device)] {
      for (Word8 i = blocks * block.x; i-- > 0;) body({i / block.x, blocks, i % block.x, block.x});
    };
    const Activity activity{
        .kernel = name.c_str(), .in_graph = queue.capture.has_value(), .planted_ns = cost_ns("kernel")};
    if (!queue.capture) return machine().enqueue(queue, activity, work);
    queue.capture->emplace_back(
        [=](gpu::Stream later) { machine().enqueue(machine().stream(later), activity, work); });
  });
}

#define GPU_INTERNAL(name) GPU_EITHER(__cuda##name, __hip##name)

void** GPU_INTERNAL(RegisterFatBinary)(void* /*image*/) { return &fat_binary; }
void GPU_INTERNAL(RegisterFatBinaryEnd)(void** /*binary*/) {}
void GPU_INTERNAL(UnregisterFatBinary)(void** /*binary*/) {}
char GPU_INTERNAL(InitModule)(void** /*binary*/) { return 1; }

// The compilers pass more arguments, which say nothing that the double needs.
void GPU_INTERNAL(RegisterFunction)(void** /*binary*/, const void* kernel, char* /*symbol*/,
                                    const char* name) {
  machine().kernels[kernel] = name;
}

// The compilers' stubs for <<< >>> refer to these. The plug-ins launch without them.
gpu::Status GPU_INTERNAL(PopCallConfiguration)(dim3*, dim3*, std::size_t*, gpu::Stream*) {
  return GPU(ErrorNotSupported);
}
gpu::Status GPU_INTERNAL(GetKernel)() { return GPU(ErrorNotSupported); }
gpu::Status GPU_INTERNAL(LaunchKernel)() { return GPU(ErrorNotSupported); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
