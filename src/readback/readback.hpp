// One device's whole readback, from the first command to usable bytes. It never names a back end.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/stopwatch.hpp"
#include "dispatch/device.hpp"
#include "readback/pass_plan.hpp"
#include "scenario/device_image.hpp"

namespace readbench {

class Readback final : public ChunkSink {
 public:
  // It runs the plan's passes on each part, and asks for the output before any other buffer.
  Readback(Device& device, DeviceImage& tensor, ReadSteps steps, KernelFunction copy, const PassPlan& plan,
           const BufferMaker& make_buffer, Workers workers = {});

  // Untimed: flushes the buffers, and gives the device the next generation of the tensor.
  void prepare(Pattern pattern);

  void run(Stopwatch& watch);

  // Untimed. Returns the number of bytes checked, which is all of the output. Throws Failure.
  std::size_t verify();
  Counters collect() { return device_.collect(); }
  void release();

  // The parts of run(), for a caller that spreads them over threads.
  const Request& open_buffers();
  void take(std::size_t offset, std::span<const std::byte> chunk) override;
  void run_passes(Stopwatch& watch);
  [[nodiscard]] std::size_t received_bytes() const { return received_; }
  [[nodiscard]] bool has_passes() const { return !passes_.empty(); }
  [[nodiscard]] std::span<const std::byte> result() const {
    return passes_.empty() ? landing_ : passes_.output().bytes();
  }

  // The parts of verify(): what the read delivered, and the finished tensor, wherever that was put.
  std::size_t verify_read();
  [[nodiscard]] std::size_t verify_values(std::span<const std::byte> values) const;

  [[nodiscard]] const ReadSteps& steps() const { return steps_; }

 private:
  void copy_chunk(std::size_t offset, std::span<const std::byte> chunk) const;

  Device& device_;
  DeviceImage& tensor_;
  ReadSteps steps_;
  KernelFunction copy_;
  StripMethod strip_;
  std::shared_ptr<const Conversion> decoding_;
  PassChain passes_;
  Destination& landing_buffer_;
  Workers workers_;

  Request request_;
  std::span<std::byte> landing_;
  std::size_t received_ = 0;
};

// Submits, advances and drains until the request has landed. The clock is read per pass, never per record.
void run_request(Device& device, const Request& request, ChunkSink& sink, Stopwatch& watch);

}  // namespace readbench
