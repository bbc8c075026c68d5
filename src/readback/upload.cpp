#include "readback/upload.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/zones.hpp"
#include "host/memory.hpp"
#include "readback/pipeline.hpp"
#include "readback/readback.hpp"

namespace readbench {
namespace {

// What lies between the rows in the staging buffer.
constexpr int staging_filler = 0x55;

}  // namespace

DeviceMirror::DeviceMirror(std::size_t bytes) {
  require_memory(2 * bytes, "the check of an upload");
  expected = Mapping::plain(bytes);
  seen = Mapping::plain(bytes);
  if (!expected.populate() || !seen.populate())
    throw Unavailable("the kernel has no memory left for the check of an upload");
}

bool pads_on_host(const ReadSteps& steps) { return steps.staged || steps.reading == Reading::strip; }

Upload::Upload(Device& device, const Geometry& geometry, ReadSteps steps, std::span<std::byte> source,
               std::span<std::byte> staging, DeviceMirror& mirror)
    : device_(device),
      geometry_(geometry),
      steps_(std::move(steps)),
      source_(source),
      staging_(staging),
      expected_(mirror.expected.bytes().first(geometry.padded_bytes)),
      seen_(mirror.seen.bytes().first(geometry.padded_bytes)),
      request_{.extents = steps_.extents,
               .mode = steps_.mode,
               .pack = steps_.pack_on_device ? &geometry_.layout : nullptr,
               .target = staging.empty() ? source : staging,
               .direction = Direction::to_device} {}

void Upload::prepare(Pattern pattern) {
  pattern.next().fill(expected_);
  device_.load(expected_);
  device_.reserve(request_);
  device_.collect();
  if (!staging_.empty()) std::memset(staging_.data(), staging_filler, staging_.size());
  pattern.fill(source_);
}

void Upload::run(Stopwatch& watch) {
  if (!staging_.empty()) {
    zones::zone(zones::Track::host, "pad", [&] { pad_rows(); });
    watch.lap(Stage::strip);
  }
  EmptySink sink;
  run_request(device_, request_, sink, watch);
}

// An extent starts with a row, and ends with one or with its padding.
void Upload::pad_rows() const {
  const std::size_t row_bytes = geometry_.layout.columns * geometry_.layout.element_bytes;
  const std::size_t pitch = geometry_.page_stride;
  for (const Extent& extent : steps_.extents) {
    const std::byte* row = source_.data() + extent.offset / pitch * row_bytes;
    for (std::size_t at = 0; at < extent.row_bytes; at += pitch, row += row_bytes) {
      std::memcpy(staging_.data() + extent.target_offset + at, row, row_bytes);
    }
  }
}

// It never reads the staging buffer, so a row that was padded wrongly shows too.
void Upload::place_in(std::span<std::byte> image) const {
  if (staging_.empty() && !steps_.pack_on_device) {
    for (const Extent& extent : steps_.extents) {
      for (std::size_t row = 0; row < extent.rows; ++row) {
        std::memcpy(&image[extent.offset + row * extent.pitch],
                    &source_[extent.target_offset + row * extent.target_pitch], extent.row_bytes);
      }
    }
    return;
  }
  if (!staging_.empty()) {
    for (const Extent& extent : steps_.extents)
      std::memset(&image[extent.offset], staging_filler, extent.row_bytes);
  }
  const std::size_t row_bytes = geometry_.layout.columns * geometry_.layout.element_bytes;
  for (std::size_t row = 0; row * row_bytes < source_.size(); ++row) {
    std::memcpy(&image[geometry_.offset_of(row, 0)], &source_[row * row_bytes], row_bytes);
  }
}

std::size_t Upload::verify() {
  place_in(expected_);
  std::memset(seen_.data(), 0, seen_.size());
  const Extent whole{.row_bytes = seen_.size()};
  EmptySink sink;
  Clock clock;
  Stopwatch unused(clock);
  run_request(device_, {.extents = {&whole, 1}, .target = seen_}, sink, unused);
  device_.collect();
  try {
    return check_equal(seen_, expected_);
  } catch (const Failure& failure) {
    throw Failure(std::string("the device's memory is wrong after an upload: ") + failure.what(),
                  failure.hints());
  }
}

}  // namespace readbench
