#include "dispatch/soft_device.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/trace.hpp"
#include "base/units.hpp"
#include "kernels/cache.hpp"

namespace readbench {

RingSizes RingSizes::for_read(std::size_t bytes, std::size_t commands, std::size_t alignment) {
  const CommandFormat format(alignment);
  const std::size_t worst = record_bytes(bytes) + commands * (completion_page_bytes + sizeof(RecordHeader));
  return {round_up((commands + 2) * format.sequence_bytes(), completion_page_bytes),
          round_up(std::min(worst, 256 * mib), completion_page_bytes), alignment};
}

RingSizes RingSizes::for_workload(const Workload& workload) {
  const Geometry geometry = workload.geometry();
  return for_read(geometry.padded_bytes, geometry.shards(), workload.alignment);
}

SoftDevice::SoftDevice(RingSizes sizes, Pages pages, int node)
    : format_(sizes.alignment),
      region_(sizes.issue_bytes + sizes.completion_bytes, pages, node),
      issue_(region_.bytes().first(sizes.issue_bytes)),
      completion_(region_.bytes().last(sizes.completion_bytes)),
      engine_(issue_, completion_, format_),
      reader_(completion_, engine_.finished()) {}

const DeviceInfo& SoftDevice::description() {
  static const DeviceInfo info{
      .name = "soft", .model = "software", .modes = {Mode::per_core, Mode::batched, Mode::gather}};
  return info;
}

void SoftDevice::reserve(const Request& request) {
  if (request.pack != nullptr) engine_.make_room_to_pack(*request.pack);
}

// Upstream's order for each read. Its doorbell is an MMIO write, which costs more than this store.
void SoftDevice::ring_doorbell(const ReadDescriptor& descriptor) {
  reader_.expect(descriptor);
  store_fence();
  issue_.publish();
  reader_.wake();
  ++doorbells_;
}

std::size_t SoftDevice::submit(const Request& request, std::size_t first) {
  if (!request.target.empty() || request.mode == Mode::batch_api) {
    throw Failure("soft delivers only through its ring, in the modes per-core, batched and gather");
  }
  if (first == 0) pending_pack_ = request.pack;
  const bool packed = request.pack != nullptr;
  const bool launch = request.extents.empty();
  const bool gather = request.mode == Mode::gather && !launch;
  const std::size_t fitting =
      gather ? format_.gather_capacity(issue_.room()) : issue_.room() / format_.sequence_bytes();
  const auto extents = request.extents.subspan(first, std::min(request.extents.size() - first, fitting));
  if (extents.empty() && !launch) return 0;

  const std::uint32_t start = sequence_;
  const auto command = [](auto body) { trace::zone(trace::Track::host, "command", body); };
  if (launch || gather) {
    command([&] {
      launch ? format_.write_read(issue_, sequence_++, {}, false)
             : format_.write_gather(issue_, sequence_++, extents, packed);
      ring_doorbell({start, extents, true});
    });
  } else if (request.mode == Mode::batched) {
    for (const auto& extent : extents)
      command([&] { format_.write_read(issue_, sequence_++, extent, packed); });
    trace::zone(trace::Track::host, "doorbell", [&] { ring_doorbell({start, extents}); });
  } else {
    for (const auto& extent : extents) {
      command([&] {
        format_.write_read(issue_, sequence_, extent, packed);
        ring_doorbell({sequence_++, {&extent, 1}});
      });
    }
  }
  const std::size_t written = sequence_ - start;
  commands_ += written;
  command_bytes_ += gather ? format_.gather_bytes(extents.size()) : written * format_.sequence_bytes();
  return extents.size();
}

void SoftDevice::advance() {
  if (const Layout* layout = std::exchange(pending_pack_, nullptr)) engine_.pack(*layout);
  engine_.advance();
}

Counters SoftDevice::collect() {
  return {.commands = std::exchange(commands_, 0),
          .command_bytes = std::exchange(command_bytes_, 0),
          .doorbells = std::exchange(doorbells_, 0)};
}

void SoftDevice::discard() {
  issue_.release(issue_.pending());
  reader_.forget();
  collect();
}

}  // namespace readbench
