#include "readback/readback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/zones.hpp"
#include "convert/conversion.hpp"
#include "kernels/cache.hpp"
#include "readback/conversion_check.hpp"

namespace readbench {

using zones::Track;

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
                   const PassPlan& plan, const BufferMaker& make_buffer, Workers workers)
    : device_(device),
      tensor_(tensor),
      steps_(std::move(steps)),
      copy_(copy),
      strip_(strip_rule(tensor.geometry())),
      passes_(plan.each, plan.in_python, make_buffer),
      landing_buffer_(make_buffer(steps_.landed_bytes, {}, passes_.empty() ? "output" : "staging")),
      workers_(std::move(workers)),
      request_{.extents = steps_.extents,
               .mode = steps_.mode,
               .pack = steps_.pack_on_device ? &tensor.geometry().layout : nullptr} {
  if (steps_.reading == Reading::decode)
    decoding_ = plan_decode(tensor.geometry().layout, tensor.workload().dtype, steps_.to);
}

void Readback::prepare(Pattern pattern) {
  passes_.prepare();
  landing_buffer_.prepare(true);
  tensor_.renew(pattern);
  device_.load(tensor_.image());
  // A fresh target does not exist yet, so untouched memory of its size stands in for it.
  const bool has_target = steps_.reading == Reading::none;
  const bool exists = is_reused(landing_buffer_.spec().dest);
  const auto stand_in = has_target && !exists ? Mapping::plain(steps_.moved_bytes) : Mapping{};
  request_.target = has_target && exists ? landing_buffer_.bytes() : stand_in.bytes();
  device_.reserve(request_);
  device_.collect();
}

const Request& Readback::open_buffers() {
  zones::zone(Track::host, "destination", [&] {
    passes_.acquire();
    landing_ = landing_buffer_.acquire();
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

void Readback::run_passes(Stopwatch& watch) {
  const std::span<const std::byte> landed = landing_;
  passes_.run({&landed, 1}, workers_, watch);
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
    zones::zone(Track::reader, zone, [&] { steps_.for_each_run(offset, chunk, use); });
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

std::size_t Readback::verify_read() {
  if (steps_.reading != Reading::none && received_ != steps_.moved_bytes) {
    throw Failure(fmt::format("nothing came from offset {} on, of {} B", received_, steps_.moved_bytes),
                  {"the device dropped a record, so no time is reported"});
  }
  landing_buffer_.check_end();
  passes_.check_ends();
  if (steps_.reading == Reading::decode) return verify_values(landing_);
  // A copy that skipped padding would be faster than it has any right to be, and the output would not show
  // it.
  return steps_.staged || steps_.keeps_padding ? tensor_.check_padded(landing_)
                                               : tensor_.check_packed(landing_);
}

std::size_t Readback::verify_values(std::span<const std::byte> values) const {
  return check_values(values, steps_.to, tensor_);
}

std::size_t Readback::verify() {
  const std::size_t landed = verify_read();
  landing_buffer_.delivered();
  return passes_.empty() ? landed : verify_values(passes_.output().delivered());
}

void Readback::release() {
  passes_.release();
  landing_buffer_.release();
}

}  // namespace readbench
