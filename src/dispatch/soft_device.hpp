// The default device. The host's half of a readback is real; the device's half is software.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "dispatch/command_encoding.hpp"
#include "dispatch/device.hpp"
#include "dispatch/record_reader.hpp"
#include "dispatch/soft_engine.hpp"
#include "hugepage/region.hpp"
#include "hugepage/ring.hpp"
#include "scenario/workload.hpp"

namespace readbench {

struct RingSizes {
  std::size_t issue_bytes = 0;  // both are whole 4,096 B pages
  std::size_t completion_bytes = 0;
  std::size_t alignment = 32;  // PCIe's, which is the size of a command's slot

  // As tt-metal does since 2025: the reader is woken once for each read.
  bool later_upstream = false;

  // Rings that hold such a read at once, with the completion ring no larger than upstream's 256 MiB.
  static RingSizes for_read(std::size_t bytes, std::size_t commands, std::size_t alignment);

  // For the padded read. Every strategy gets these, so that the arms share them.
  static RingSizes for_workload(const Workload& workload);
};

// One thread may submit and advance while another waits and drains.
class SoftDevice : public Device {
 public:
  SoftDevice(RingSizes sizes, Pages pages, int node);

  static const DeviceInfo& description();

  [[nodiscard]] const DeviceInfo& info() const override { return description(); }
  void load(std::span<const std::byte> bytes) override { engine_.load(bytes); }
  void reserve(const Request& request) override;
  std::size_t submit(const Request& request, std::size_t first) override;
  void advance() override { engine_.advance(); }
  bool drain(ChunkSink& sink) override { return reader_.drain(sink); }
  Counters collect() override;

  // How often the reader has been signalled.
  [[nodiscard]] std::size_t wake_ups() const { return wake_ups_; }

  // Holds both rings.
  [[nodiscard]] const Region& region() const { return region_; }

  SoftEngine& engine() { return engine_; }
  RecordReader& reader() { return reader_; }

  // Drops the submitted commands unread, so that writing commands can be timed over and over.
  void discard();

 private:
  void ring_doorbell(const ReadDescriptor& descriptor);
  void wake_reader();

  bool later_upstream_;
  CommandFormat format_;
  Region region_;
  Ring issue_;
  Ring completion_;
  SoftEngine engine_;
  RecordReader reader_;

  std::uint32_t sequence_ = 0;
  std::size_t commands_ = 0;
  std::size_t command_bytes_ = 0;
  std::size_t doorbells_ = 0;
  std::size_t wake_ups_ = 0;
};

}  // namespace readbench
