#include "readback/readback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "base/zones.hpp"
#include "convert/conversion.hpp"
#include "kernels/cache.hpp"
#include "readback/conversion_check.hpp"
#include "readback/plain_conversion.hpp"
#include "readback/plain_strip.hpp"

namespace readbench {

using zones::Track;

StripMethod strip_method(const ReadSteps& steps, const Geometry& geometry) {
  return steps.staged && steps.strip_pass == StripPass::plain ? plain_strip() : strip_rule(geometry);
}

void run_request(Device& device, const Request& request, ChunkSink& sink, Stopwatch& watch) {
  std::size_t issued = 0;
  for (bool first = true, landed = false; !landed || issued < request.extents.size(); first = false) {
    if (first || issued < request.extents.size()) issued += device.submit(request, issued);
    watch.lap(Stage::generate);
    device.advance();
    watch.lap(Stage::device);
    landed = device.drain(sink);
    // The last stores of a short copy would otherwise still be waiting in the core.
    drain_stores();
    watch.lap(Stage::copy);
  }
}

Readback::Readback(Device& device, DeviceImage& tensor, ReadSteps steps, KernelFunction copy,
                   Destination& output, Destination* staging, Destination* between)
    : device_(device),
      tensor_(tensor),
      steps_(std::move(steps)),
      copy_(copy),
      strip_(strip_method(steps_, tensor.geometry())),
      output_(output),
      staging_(staging),
      between_(between),
      request_{.extents = steps_.extents,
               .mode = steps_.mode,
               .pack = steps_.pack_on_device ? &tensor.geometry().layout : nullptr} {
  if (steps_.reading == Reading::decode)
    decoding_ = plan_decode(tensor.geometry().layout, tensor.workload().dtype, steps_.to);
  for (auto* buffer : {&output, between, staging}) {
    if (buffer != nullptr) buffers_.push_back(buffer);
  }
}

void Readback::prepare(Pattern pattern) {
  for (auto* buffer : buffers_) buffer->prepare(true);
  tensor_.renew(pattern);
  device_.load(tensor_.image());
  // A fresh target does not exist yet, so untouched memory of its size stands in for it.
  const Destination& landing = *buffers_.back();
  const bool has_target = steps_.reading == Reading::none;
  const bool exists = is_reused(landing.spec().dest);
  const auto stand_in = has_target && !exists ? Mapping::plain(steps_.moved_bytes) : Mapping{};
  request_.target = has_target && exists ? landing.bytes() : stand_in.bytes();
  device_.reserve(request_);
  device_.collect();
}

const Request& Readback::open_buffers() {
  zones::zone(Track::host, "destination", [&] {
    for (auto* buffer : buffers_) landing_ = buffer->acquire();
  });
  if (steps_.reading == Reading::none) request_.target = landing_;
  received_ = 0;
  return request_;
}

void Readback::run(Stopwatch& watch) {
  open_buffers();
  watch.lap(Stage::destination);
  run_request(device_, request_, *this, watch);
  run_passes(watch);
}

template <class Use>
void Readback::for_each_run(std::size_t offset, std::span<const std::byte> bytes, Use use) const {
  if (!steps_.skips_gaps) return use(offset, bytes);
  auto extent = std::prev(std::ranges::upper_bound(steps_.extents, offset, {}, &Extent::target_offset));
  for (; !bytes.empty(); ++extent) {
    const std::size_t skipped = offset - extent->target_offset;
    const std::size_t size = std::min(bytes.size(), extent->row_bytes - skipped);
    use(extent->offset + skipped, bytes.first(size));
    bytes = bytes.subspan(size);
    offset += size;
  }
}

void Readback::strip_staged(std::byte* to) const {
  for_each_run(0, landing_,
               [&](std::size_t at, auto run) { strip_chunk(to, run, at, tensor_.geometry(), strip_); });
}

void Readback::run_passes(Stopwatch& watch) {
  const auto pass = [&](Stage stage, auto body) {
    zones::zone(Track::reader, stage == Stage::strip ? "strip" : "convert", body);
    drain_stores();
    watch.lap(stage);
  };
  std::byte* const output = output_.bytes().data();
  const Dtype dtype = tensor_.workload().dtype;
  if (between_ == nullptr) {
    if (steps_.staged) pass(Stage::strip, [&] { strip_staged(output); });
  } else if (is_block_float(dtype)) {
    // An element has no place of its own until its tile is unpacked.
    const Geometry tiles = converted_geometry(tensor_.geometry(), steps_.to);
    pass(Stage::convert,
         [&] { unpack_tiles(between_->bytes().data(), steps_.to, landing_, dtype, tensor_.geometry()); });
    pass(Stage::strip,
         [&] { strip_chunk(output, between_->bytes(), 0, tiles, strip_method(steps_, tiles)); });
  } else {
    if (steps_.staged) pass(Stage::strip, [&] { strip_staged(between_->bytes().data()); });
    pass(Stage::convert, [&] { convert_values(output, steps_.to, between_->bytes()); });
  }
}

void Readback::copy_chunk(std::size_t offset, std::span<const std::byte> chunk) const {
  const std::size_t page = steps_.copy_page_bytes;
  std::byte* to = landing_.data() + offset;
  for (std::size_t size = page == 0 ? chunk.size() : page - offset % page; !chunk.empty(); size = page) {
    size = std::min(size, chunk.size());
    copy_(to, chunk.data(), size);
    to += size;
    chunk = chunk.subspan(size);
  }
}

void Readback::take(std::size_t offset, std::span<const std::byte> chunk) {
  if (offset != received_ || chunk.size() > steps_.moved_bytes - offset) {
    throw Failure(fmt::format("the device delivered {} B for offset {}, where offset {} of {} was due",
                              chunk.size(), offset, received_, steps_.moved_bytes),
                  {"it dropped or repeated a record, so no time is reported"});
  }
  received_ += chunk.size();
  const Geometry& geometry = tensor_.geometry();
  std::byte* const to = landing_.data();
  const auto each_run = [&](const char* zone, auto use) {
    zones::zone(Track::reader, zone, [&] { for_each_run(offset, chunk, use); });
  };
  switch (steps_.reading) {
    case Reading::none:
    case Reading::copy: return zones::zone(Track::reader, "copy", [&] { copy_chunk(offset, chunk); });
    case Reading::copy_pages:
      return each_run("copy", [&](std::size_t at, auto run) { copy_pages(to, run, at, geometry, copy_); });
    case Reading::strip:
      return each_run("strip", [&](std::size_t at, auto run) { strip_chunk(to, run, at, geometry, strip_); });
    case Reading::decode:
      return each_run("convert", [&](std::size_t at, auto run) { decode_chunk(to, run, at, *decoding_); });
  }
}

std::size_t Readback::verify() {
  if (steps_.reading != Reading::none && received_ != steps_.moved_bytes) {
    throw Failure(fmt::format("nothing came from offset {} on, of {} B", received_, steps_.moved_bytes),
                  {"the device dropped a record, so no time is reported"});
  }
  // A copy that skipped padding would be faster than it has any right to be, and the output would not show
  // it.
  if (staging_ != nullptr) static_cast<void>(tensor_.check_padded(staging_->delivered()));
  if (between_ != nullptr) static_cast<void>(between_->delivered());
  if (steps_.converts()) return check_converted(output_.delivered(), steps_.to, tensor_);
  return steps_.keeps_padding ? tensor_.check_padded(output_.delivered())
                              : tensor_.check_packed(output_.delivered());
}

void Readback::release() {
  for (auto* buffer : buffers_) buffer->release();
}

}  // namespace readbench
