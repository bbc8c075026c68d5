#include "dispatch/backends/queue/workspace.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <type_traits>

namespace readbench {
namespace {

void require_of_request(bool holds, const char* rule) {
  if (!holds) throw Failure(std::string("the device refuses a request: ") + rule);
}

// Whether `rows` runs of `row_bytes`, `pitch` apart from `offset` on, end by `limit`.
bool ends_within(const Extent& extent, std::size_t offset, std::size_t pitch, std::size_t limit) {
  if (offset > limit || extent.row_bytes > limit - offset) return false;
  return extent.rows == 1 || extent.rows - 1 <= (limit - offset - extent.row_bytes) / pitch;
}

// The bytes that the request delivers.
std::size_t check_extents(const Request& request, std::size_t source_bytes) {
  require_of_request(request.direction != Direction::both, "a request has one direction");
  std::size_t total = 0;
  for (const Extent& extent : request.extents) {
    require_of_request(extent.row_bytes > 0 && extent.rows > 0, "an extent is empty");
    if (extent.rows > 1) {
      require_of_request(takes_2d_extents(request.mode),
                         "a 2D extent needs the mode per-core, batched or graph");
      require_of_request(std::min(extent.pitch, extent.target_pitch) >= extent.row_bytes,
                         "a pitch is shorter than its row");
    }
    require_of_request(ends_within(extent, extent.offset, extent.pitch, source_bytes),
                       "an extent lies outside the device's memory");
    total += extent.bytes();
  }
  for (const Extent& extent : request.extents) {
    require_of_request(ends_within(extent, extent.target_offset, extent.target_pitch, total),
                       "the extents' targets leave a gap");
  }
  require_of_request(request.target.empty() || request.target.size() >= total, "the target is too small");
  return total;
}

void check_launches(const Launches& launches, std::size_t device_bytes) {
  require_of_request(launches.count > 0 && launches.count <= most_copies_at_once,
                     "it has no launches, or too many");
  require_of_request(std::popcount(launches.arguments) <= 1 && launches.arguments <= most_launch_arguments,
                     "no kernel has so many arguments");
  require_of_request(kernel_of(launches) == DeviceKernel::empty || device_bytes >= sizeof(Word8),
                     "the total lies outside the device's memory");
}

}  // namespace

template <class Element>
void Workspace::grow(Buffer<Element>& buffer, std::size_t bytes) {
  if (bytes <= buffer.bytes) return;
  graph_cache_.clear();
  buffer = {};  // first, so that the old and the new need not fit together
  if constexpr (std::is_void_v<Element>) {
    buffer.held = queue_.allocate(bytes);
  } else {
    buffer.held = queue_.allocate_pinned(bytes, false);
    std::fill_n(buffer.held.get(), bytes, std::byte{});  // OpenCL may leave the pages to a first touch
  }
  buffer.bytes = bytes;
}

void Workspace::load(std::span<const std::byte> bytes) {
  if (loaded_bytes_ != bytes.size()) {
    reserved_.reset();
    loaded_bytes_ = 0;
    grow(memory_, bytes.size());
    loaded_bytes_ = bytes.size();
  }
  if (!bytes.empty()) queue_.write(memory(), bytes);
}

bool Workspace::fits(const Request& request) const {
  return reserved_ && request.extents.data() == reserved_->extents.data() &&
         request.extents.size() == reserved_->extents.size() && request.mode == reserved_->mode &&
         request.pack == reserved_->pack && request.direction == reserved_->direction &&
         request.launches == reserved_->launches &&
         (!needs_reused_target(request.mode) || request.target.data() == reserved_->target.data()) &&
         (request.target.empty() ? reserved_->target.empty() : request.target.size() >= delivered_bytes_);
}

void Workspace::reserve(const Request& request) {
  reserved_.reset();
  graphs_ = {};
  const std::size_t device_bytes =
      request.pack != nullptr ? reserve_pack(*request.pack, request.direction) : loaded_bytes_;
  delivered_bytes_ = check_extents(request, device_bytes);
  if (request.extents.empty()) {
    check_launches(request.launches, device_bytes);
    queue_.prepare(kernel_of(request.launches));
  } else if (request.mode == Mode::gather || request.mode == Mode::gather_mapped) {
    reserve_gather(request);
  }
  // Such a request may be reserved before its target exists.
  needs_target_ = request.direction == Direction::to_device ||
                  std::ranges::any_of(request.extents, [](const Extent& extent) { return extent.rows > 1; });
  if (request.target.empty() && !needs_target_) grow(staging_, delivered_bytes_);
  // A command for each extent or launch, and at most two more kernels.
  queue_.reserve(std::max(request.extents.size(), request.launches.count) + 2);
  if (request.mode == Mode::graph && !(needs_target_ && request.target.empty())) {
    graphs_ = graph_cache_.graphs_for(queue_, transfer_of(request), request);
  }
  reserved_ = request;
}

Transfer Workspace::transfer_of(const Request& request) const {
  require_of_request(!needs_target_ || !request.target.empty(), "an upload or a 2D extent needs a target");
  return {request.direction, request.target.empty() ? staging() : request.target.data(),
          request.pack != nullptr ? packed() : memory()};
}

const PinnedRange& Workspace::pinned_range_of(const Transfer& transfer) const {
  const PinnedRange* const range = queue_.pinned().holding({transfer.host, delivered_bytes_});
  require_of_request(range != nullptr, "gather-mapped needs a target that is pinned or registered");
  return *range;
}

std::size_t Workspace::reserve_pack(const Layout& layout, Direction direction) {
  const Geometry geometry = geometry_of(layout);
  require_of_request(geometry.padded_bytes <= loaded_bytes_, "the layout is larger than the device's memory");
  pack_plan_ = plan_pack(geometry, direction);
  grow(packed_, geometry.packed_bytes);
  queue_.prepare(DeviceKernel::pack);
  return geometry.packed_bytes;
}

void Workspace::reserve_gather(const Request& request) {
  if (request.mode == Mode::gather) grow(gathered_, delivered_bytes_);
  queue_.prepare(DeviceKernel::gather);
  auto pieces = plan_gather(request.extents, request.direction);
  if (table_written_ && pieces.size() == pieces_.size() &&
      std::memcmp(pieces.data(), pieces_.data(), pieces.size() * sizeof(Piece)) == 0) {
    return;
  }
  table_written_ = false;
  pieces_ = std::move(pieces);  // before the write, which an error may leave in flight
  const auto bytes = std::as_bytes(std::span(pieces_));
  grow(table_, bytes.size());
  queue_.write(table(), bytes);
  table_written_ = true;
}

}  // namespace readbench
