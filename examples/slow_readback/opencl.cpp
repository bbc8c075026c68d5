// An OpenCL program with a slow readback. Each frame, a kernel draws a pitched image, and the host fetches it
// with blocking reads. --fix applies the changes that `readbench diagnose` names.
//
//   slow_readback_opencl                      2,048 rows of 3,000 B at a pitch of 4,096, one read for each
//   slow_readback_opencl --fix one-2d-copy
//   slow_readback_opencl --rows 1620 --row-bytes 1920 --pitch 2048 --reads 1          a 1080p NV12 frame
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <readbench/strip.hpp>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "frame_loop.hpp"
#include "host_memory.hpp"
#include "options.hpp"

namespace {

constexpr const char* kernel_source = R"(
kernel void draw(global uint* image, uint pitch, uint frame) {
  const uint x = get_global_id(0), y = get_global_id(1);
  image[(size_t)y * pitch + x] = y * 65599 + x * 31 + frame + 1;
}
kernel void pack(global uint* to, global const uint* image, uint pitch) {
  const size_t x = get_global_id(0), y = get_global_id(1);
  to[y * get_global_size(0) + x] = image[y * pitch + x];
}
kernel void gather(global uint* to, global const uint* image, global const ulong* reads) {
  const size_t x = get_global_id(0);
  global const ulong* read = reads + 3 * get_global_id(1);
  if (x < read[2] / 4) to[read[1] / 4 + x] = image[read[0] / 4 + x];
})";

void require(cl_int status, const char* call) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with " + std::to_string(status));
}

template <class Handle>
using Owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

// Calls one of the clCreate functions, whose last argument takes the status.
template <class Handle, class Create, class... Arguments>
Owner<Handle> create(cl_int (*release)(Handle), const char* call, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle = function(arguments..., &status);
  require(status, call);
  return {handle, release};
}

// Devices are numbered across the platforms.
cl_device_id find_device(std::size_t index) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    cl_uint count = 0;
    if (platform == nullptr || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
      continue;
    devices.resize(devices.size() + count);
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
            "clGetDeviceIDs");
  }
  if (index >= devices.size()) throw std::runtime_error("there is no OpenCL device " + std::to_string(index));
  return devices[index];
}

}  // namespace

struct Read {
  cl_ulong from, to, bytes;
};

// The functions that call OpenCL are exported and never inlined, so that a recording names them.
class Camera {
 public:
  explicit Camera(const Options& options);

  [[gnu::noinline]] void run_device(std::size_t frame);
  Bytes read_back();
  [[nodiscard]] bool is_right(const std::byte* output, std::size_t frame) const;

 private:
  void plan_reads(std::size_t count);
  Owner<cl_mem> new_buffer(cl_mem_flags flags, std::size_t bytes, void* contents = nullptr);
  Bytes new_pinned(std::size_t bytes);

  template <class... Arguments>
  void launch(const Owner<cl_kernel>& kernel, std::array<std::size_t, 2> items, Arguments... arguments) {
    cl_uint index = 0;
    const auto set = [&](std::size_t bytes, const void* value) {
      require(clSetKernelArg(kernel.get(), index++, bytes, value), "clSetKernelArg");
    };
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer.
    (set(sizeof(arguments), static_cast<const void*>(&arguments)), ...);
    require(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 2, nullptr, items.data(), nullptr, 0, nullptr,
                                   nullptr),
            "clEnqueueNDRangeKernel");
  }

  [[gnu::noinline]] void read_rows(std::byte* to);
  [[gnu::noinline]] void read_rectangle(std::byte* to);
  [[gnu::noinline]] void read_packed(std::byte* to);
  [[gnu::noinline]] void read_gathered(std::byte* to);
  void drop_padding(std::byte* to, const std::byte* from) const;

  std::size_t rows_, row_bytes_, pitch_;
  bool blocking_, rectangle_, packs_, gathers_, fuses_;
  std::vector<Read> reads_;
  std::size_t read_bytes_ = 0;
  Owner<cl_context> context_;
  Owner<cl_command_queue> queue_;
  Owner<cl_kernel> draw_, pack_, gather_;
  Owner<cl_mem> image_, scratch_, read_table_;
  BufferSource new_output_, new_staging_;
};

Camera::Camera(const Options& options)
    : rows_(options.number("--rows")),
      row_bytes_(options.number("--row-bytes")),
      pitch_(options.number("--pitch", row_bytes_)),
      blocking_(!options.applies("async-reads")),
      rectangle_(options.applies("one-2d-copy")),
      packs_(options.applies("remove-padding")),
      gathers_(options.applies("batch-commands")),
      fuses_(options.applies("strip-fused")) {
  if (row_bytes_ % 4 != 0 || pitch_ % 4 != 0)
    throw std::invalid_argument("--row-bytes and --pitch take multiples of 4");
  const std::size_t count = options.number("--reads", 0);
  plan_reads(count == 0 ? rows_ : std::min(count, rows_));

  cl_device_id device = find_device(options.number("--device", 0));
  context_ =
      create(clReleaseContext, "clCreateContext", clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  queue_ =
      create(clReleaseCommandQueue, "clCreateCommandQueue", clCreateCommandQueue, context_.get(), device, 0U);
  const char* source = kernel_source;
  const auto program = create(clReleaseProgram, "clCreateProgramWithSource", clCreateProgramWithSource,
                              context_.get(), 1U, &source, nullptr);
  require(clBuildProgram(program.get(), 1, &device, nullptr, nullptr, nullptr), "clBuildProgram");
  const auto kernel = [&](const char* name) {
    return create(clReleaseKernel, "clCreateKernel", clCreateKernel, program.get(), name);
  };
  draw_ = kernel("draw");
  pack_ = kernel("pack");
  gather_ = kernel("gather");

  image_ = new_buffer(CL_MEM_READ_WRITE, rows_ * pitch_);
  if (packs_ || gathers_) scratch_ = new_buffer(CL_MEM_READ_WRITE, read_bytes_);
  if (gathers_) read_table_ = new_buffer(CL_MEM_COPY_HOST_PTR, reads_.size() * sizeof(Read), reads_.data());

  // A read of several rows brings the padding between them, so it lands in a second buffer.
  const bool staged = !rectangle_ && !packs_ && read_bytes_ > rows_ * row_bytes_;
  const bool pins = options.applies("pin-destination");
  new_output_ = pins ? reusing(new_pinned(rows_ * row_bytes_)) : buffer_source(options, rows_ * row_bytes_);
  if (staged)
    new_staging_ = pins || fuses_ ? reusing(new_pinned(read_bytes_)) : buffer_source(options, read_bytes_);
}

// Each read runs from its first row's start to its last row's end.
void Camera::plan_reads(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * rows_ / count;
    const std::size_t last = (i + 1) * rows_ / count - 1;
    reads_.push_back({first * pitch_, read_bytes_, (last - first) * pitch_ + row_bytes_});
    read_bytes_ += reads_.back().bytes;
  }
}

Owner<cl_mem> Camera::new_buffer(cl_mem_flags flags, std::size_t bytes, void* contents) {
  return create(clReleaseMemObject, "clCreateBuffer", clCreateBuffer, context_.get(), flags, bytes, contents);
}

Bytes Camera::new_pinned(std::size_t bytes) {
  const auto buffer = new_buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
  cl_int status = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                    0, nullptr, nullptr, &status);
  require(status, "clEnqueueMapBuffer");
  const auto unmap = [buffer, queue = queue_](void* start) {
    clEnqueueUnmapMemObject(queue.get(), buffer.get(), start, 0, nullptr, nullptr);
    clFinish(queue.get());
  };
  return {static_cast<std::byte*>(mapped), std::shared_ptr<void>(mapped, unmap)};
}

void Camera::run_device(std::size_t frame) {
  launch(draw_, {pitch_ / 4, rows_}, image_.get(), static_cast<cl_uint>(pitch_ / 4),
         static_cast<cl_uint>(frame));
  require(clFinish(queue_.get()), "clFinish");
}

Bytes Camera::read_back() {
  Bytes output = new_output_();
  const Bytes landing = new_staging_ ? new_staging_() : Bytes{output.get()};
  if (rectangle_) {
    read_rectangle(landing.get());
  } else if (packs_) {
    read_packed(landing.get());
  } else if (gathers_) {
    read_gathered(landing.get());
  } else {
    read_rows(landing.get());
  }
  if (new_staging_) drop_padding(output.get(), landing.get());
  return output;
}

void Camera::read_rows(std::byte* to) {
  for (const Read& read : reads_) {
    require(clEnqueueReadBuffer(queue_.get(), image_.get(), blocking_ ? CL_TRUE : CL_FALSE, read.from,
                                read.bytes, to + read.to, 0, nullptr, nullptr),
            "clEnqueueReadBuffer");
  }
  if (!blocking_) require(clFinish(queue_.get()), "clFinish");
}

void Camera::read_rectangle(std::byte* to) {
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{row_bytes_, rows_, 1};
  require(clEnqueueReadBufferRect(queue_.get(), image_.get(), CL_TRUE, origin.data(), origin.data(),
                                  region.data(), pitch_, 0, row_bytes_, 0, to, 0, nullptr, nullptr),
          "clEnqueueReadBufferRect");
}

void Camera::read_packed(std::byte* to) {
  launch(pack_, {row_bytes_ / 4, rows_}, scratch_.get(), image_.get(), static_cast<cl_uint>(pitch_ / 4));
  require(clEnqueueReadBuffer(queue_.get(), scratch_.get(), CL_TRUE, 0, rows_ * row_bytes_, to, 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
}

void Camera::read_gathered(std::byte* to) {
  // The last read is a longest one.
  launch(gather_, {reads_.back().bytes / 4, reads_.size()}, scratch_.get(), image_.get(), read_table_.get());
  require(clEnqueueReadBuffer(queue_.get(), scratch_.get(), CL_TRUE, 0, read_bytes_, to, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
}

void Camera::drop_padding(std::byte* to, const std::byte* from) const {
  const readbench::Layout layout{.rows = rows_, .columns = row_bytes_, .pitch = pitch_};
  for (const Read& read : reads_) {
    if (fuses_) {
      readbench::strip(to, from + read.to, layout, read.from, read.bytes);
      continue;
    }
    for (std::size_t offset = 0, row = read.from / pitch_; offset < read.bytes; offset += pitch_, ++row) {
      std::memcpy(to + row * row_bytes_, from + read.to + offset, row_bytes_);
    }
  }
}

bool Camera::is_right(const std::byte* output, std::size_t frame) const {
  cl_uint differences = 0;
  for (std::size_t y = 0; y < rows_; ++y) {
    for (std::size_t x = 0; x < row_bytes_ / 4; ++x) {
      cl_uint value = 0;
      std::memcpy(&value, output + y * row_bytes_ + x * 4, 4);
      differences |= value ^ static_cast<cl_uint>(y * 65599 + x * 31 + frame + 1);
    }
  }
  return differences == 0;
}

int main(int argc, char** argv) {
  return exit_code_of([&] {
    // --reads 0 is one read for each row.
    const Options options(argc, argv,
                          {{"--rows", "2048"},
                           {"--row-bytes", "3000"},
                           {"--pitch", "4096"},
                           {"--reads", "0"},
                           {"--device", "0"}},
                          {"async-reads", "one-2d-copy", "batch-commands", "remove-padding", "strip-fused",
                           "pin-destination", "reuse-destination", "huge-destination", "pool-destination"});
    Camera camera(options);
    run_frames(options, camera);
  });
}
