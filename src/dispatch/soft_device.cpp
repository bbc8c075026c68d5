#include "dispatch/soft_device.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "base/zones.hpp"
#include "kernels/cache.hpp"

namespace readbench {

RingSizes RingSizes::for_read(std::size_t bytes, std::size_t commands, std::size_t alignment) {
  const CommandFormat format(alignment);
  const std::size_t worst = record_bytes(bytes) + commands * (completion_page_bytes + sizeof(RecordHeader));
  return {round_up((commands + 2) * format.sequence_bytes(), completion_page_bytes),
          round_up(std::min(worst, 256 * mib), completion_page_bytes), alignment};
}

RingSizes RingSizes::for_workload(const Workload& workload) {
  RingSizes sizes = for_read(workload.moved_bytes(), workload.commands(), workload.slot_bytes());
  sizes.later_upstream = workload.card.has_value();
  return sizes;
}

SoftDevice::SoftDevice(RingSizes sizes, Pages pages, int node)
    : later_upstream_(sizes.later_upstream),
      format_(sizes.alignment),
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

// Packing during the read would push the host's buffers out of its caches, which no card does.
void SoftDevice::reserve(const Request& request) {
  if (request.pack != nullptr) engine_.pack(*request.pack);
}

// Upstream's order for each read. Its doorbell is an MMIO write, which costs more than this store.
void SoftDevice::ring_doorbell(const ReadDescriptor& descriptor) {
  reader_.expect(descriptor);
  store_fence();
  issue_.publish();
  if (!later_upstream_) wake_reader();
  ++doorbells_;
}

void SoftDevice::wake_reader() {
  reader_.wake();
  ++wake_ups_;
}

std::size_t SoftDevice::submit(const Request& request, std::size_t first) {
  const Route route{.packed = request.pack != nullptr, .direct = !request.target.empty()};
  if (!info().supports(request.mode) || request.direction != Direction::to_host)
    throw Failure("soft only reads, in the modes per-core, batched and gather");
  if (first == 0) engine_.set_target(request.target);
  const bool launch = request.extents.empty();
  const bool gather = request.mode == Mode::gather && !launch;
  const std::size_t fitting =
      gather ? format_.gather_capacity(issue_.room()) : issue_.room() / format_.sequence_bytes();
  const auto extents = request.extents.subspan(first, std::min(request.extents.size() - first, fitting));
  if (extents.empty() && !launch) return 0;

  const std::uint32_t start = sequence_;
  const auto command = [](auto body) { zones::zone(zones::Track::host, "command", body); };
  if (launch) {
    if (request.launches != Launches{}) throw Failure("soft launches one empty command at a time");
    command([&] {
      format_.write_read(issue_, sequence_++, {}, {});
      ring_doorbell({start, extents, true});
    });
  } else if (gather) {
    command([&] {
      format_.write_gather(issue_, sequence_++, extents, route);
      ring_doorbell({start, extents, true, route.direct});
    });
  } else if (request.mode == Mode::batched) {
    for (const auto& extent : extents)
      command([&] { format_.write_read(issue_, sequence_++, extent, route); });
    zones::zone(zones::Track::host, "doorbell",
                [&] { ring_doorbell({start, extents, false, route.direct}); });
  } else {
    for (const auto& extent : extents) {
      command([&] {
        format_.write_read(issue_, sequence_, extent, route);
        ring_doorbell({sequence_++, {&extent, 1}, false, route.direct});
      });
    }
  }
  if (later_upstream_) wake_reader();
  const std::size_t written = sequence_ - start;
  commands_ += written;
  command_bytes_ += gather ? format_.gather_bytes(extents.size()) : written * format_.sequence_bytes();
  return extents.size();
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
