// One whole readback, from the first command to usable bytes. It never names a back end.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/stopwatch.hpp"
#include "dispatch/device.hpp"
#include "kernels/strip_kernels.hpp"
#include "readback/destination.hpp"
#include "readback/strategy.hpp"
#include "scenario/device_image.hpp"

namespace readbench {

class Readback final : public ChunkSink {
 public:
  // `staging` is needed only for staged steps, and `between` only for those that give it a size.
  Readback(Device& device, DeviceImage& tensor, ReadSteps steps, KernelFunction copy, Destination& output,
           Destination* staging, Destination* between = nullptr);

  // Untimed: flushes the buffers, and gives the device the next generation of the tensor.
  void prepare(Pattern pattern);

  void run(Stopwatch& watch);

  // Untimed. Returns the number of bytes checked, which is all of the output. Throws Failure.
  std::size_t verify();
  void release();

  // The parts of run(), for a caller that spreads them over threads.
  const Request& open_buffers();
  void take(std::size_t offset, std::span<const std::byte> chunk) override;
  [[nodiscard]] std::size_t received_bytes() const { return received_; }

  [[nodiscard]] const ReadSteps& steps() const { return steps_; }

 private:
  // Calls `use` with each part of `bytes`, which start at `offset` in what is delivered, and with the part's
  // offset in the device's image.
  template <class Use>
  void for_each_run(std::size_t offset, std::span<const std::byte> bytes, Use use) const;

  void copy_chunk(std::size_t offset, std::span<const std::byte> chunk) const;
  void strip_staged(std::byte* to) const;
  void run_passes(Stopwatch& watch);

  Device& device_;
  DeviceImage& tensor_;
  ReadSteps steps_;
  KernelFunction copy_;
  StripMethod strip_;
  std::shared_ptr<const Conversion> decoding_;
  Destination& output_;
  Destination* staging_;
  Destination* between_;
  std::vector<Destination*> buffers_;  // all of those; the bytes land in the last

  Request request_;
  std::span<std::byte> landing_;
  std::size_t received_ = 0;
};

// How these steps strip a tensor of that geometry.
StripMethod strip_method(const ReadSteps& steps, const Geometry& geometry);

// Submits, advances and drains until the request has landed. The clock is read per pass, never per record.
void run_request(Device& device, const Request& request, ChunkSink& sink, Stopwatch& watch);

}  // namespace readbench
