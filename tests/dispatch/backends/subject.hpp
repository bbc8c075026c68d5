// The device that this run of the program tests, and the fixture that opens it.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "dispatch/backends/doubles/control.hpp"
#include "dispatch/backends/reading.hpp"

namespace readbench {

struct Subject {
  std::string backend = "soft";
  std::size_t index = 0;
  doubles::Control* control = nullptr;  // of the double under the plug-in, if there is one

  [[nodiscard]] std::unique_ptr<Device> open() const;
};

Subject& subject();

// `count` extents of `bytes`, which lie `stride` apart in the device's memory and are delivered back to back.
inline std::vector<Extent> shards(std::size_t count, std::size_t bytes, std::size_t stride) {
  std::vector<Extent> extents(count);
  for (std::size_t i = 0; i < count; ++i) {
    extents[i] = {.offset = i * stride, .target_offset = i * bytes, .row_bytes = bytes};
  }
  return extents;
}

// What the extents should deliver, a byte at a time.
inline Bytes delivered(const Bytes& memory, std::span<const Extent> extents) {
  std::size_t total = 0;
  for (const Extent& extent : extents) total += extent.bytes();
  Bytes bytes(total);
  for (const Extent& e : extents) {
    for (std::size_t i = 0; i < e.bytes(); ++i) {
      const std::size_t row = i / e.row_bytes;
      const std::size_t column = i % e.row_bytes;
      bytes.at(e.target_offset + row * e.target_pitch + column) =
          memory.at(e.offset + row * e.pitch + column);
    }
  }
  return bytes;
}

// Names the first wrong byte, where EXPECT_EQ would print megabytes.
inline testing::AssertionResult same_bytes(std::span<const std::byte> got,
                                           std::span<const std::byte> wanted) {
  const auto [wrong, other] = std::ranges::mismatch(got, wanted);
  if (wrong == got.end() && other == wanted.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "byte " << wrong - got.begin() << " of " << wanted.size()
                                     << " is wrong";
}

class DeviceTest : public testing::Test {
 protected:
  // Over a double, every test also shows that it broke no rule and leaked nothing.
  void TearDown() override {
    device.reset();
    auto* const control = subject().control;
    if (control == nullptr) return;
    EXPECT_THAT(control->broken_rules, testing::IsEmpty());
    EXPECT_EQ(control->live_objects, 0U);
    EXPECT_FALSE(control->tracing);
    *control = {};
  }

  void load(std::size_t bytes) {
    memory = numbered_bytes(bytes, ++generation);
    device->load(memory);
  }

  // Reads as the programs do, expects the bytes that the extents address in `source`, and gives the counters.
  Counters expect_read(const Request& request, const Bytes& source) {
    const Bytes wanted = delivered(source, request.extents);
    Assembler sink(request.target.empty() ? wanted.size() : 0);
    std::ranges::fill(request.target, std::byte{});
    device->reserve(request);
    device->collect();
    read_until_landed(*device, request, sink);
    EXPECT_EQ(sink.taken_bytes, sink.bytes.size());
    EXPECT_TRUE(same_bytes(request.target.empty() ? sink.bytes : request.target.first(wanted.size()), wanted))
        << "in mode " << mode_names(request.mode);
    return device->collect();
  }

  Counters expect_read(const Request& request) { return expect_read(request, memory); }

  std::unique_ptr<Device> device = subject().open();
  Bytes memory;
  std::uint64_t generation = 0;
};

}  // namespace readbench
