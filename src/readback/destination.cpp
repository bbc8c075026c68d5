#include "readback/destination.hpp"

#include <cstring>
#include <new>

#include "base/error.hpp"
#include "base/units.hpp"
#include "host/memory.hpp"
#include "hugepage/pattern.hpp"
#include "kernels/cache.hpp"
#include "kernels/geometry.hpp"

namespace readbench {
namespace {

// These bytes follow the buffer, and no pattern holds their value. A fresh mapping's stay untouched, and so
// zero.
constexpr std::size_t canary_bytes = 64;
constexpr std::byte canary{0x55};

std::size_t huge_page_bytes() {
  static const std::size_t bytes = page_bytes_of(Pages::transparent);
  return bytes;
}

// Changes no byte, since the buffer may be an upload's source.
void rewrite_lines(std::span<std::byte> memory) {
  constexpr std::size_t line_bytes = 64;
  for (std::size_t at = 0; at < memory.size(); at += line_bytes) {
    volatile std::byte& byte = memory[at];
    const std::byte value = byte;
    byte = value;
  }
}

}  // namespace

Destination::Destination(const DestinationSpec& spec) : spec_(spec), origin_(origin_of(spec)) {
  if (spec.dest == Dest::huge || spec.dest == Dest::fresh_huge)
    require_pages(Pages::transparent, spec.bytes, spec.node);
  require_memory(footprint_bytes(), "the destination");
  if (stays()) allocate();
}

Destination::Origin Destination::origin_of(const DestinationSpec& spec) {
  if (spec.memory == HostMemory::pinned) return Origin::runtime;
  if (spec.memory == HostMemory::registered && is_reused(spec.dest)) return Origin::region;
  if (is_from_allocator(spec.dest)) return Origin::allocator;
  if (spec.dest == Dest::pool) return Origin::pool;
  return is_reused(spec.dest) ? Origin::reused_mapping : Origin::fresh_mapping;
}

// Huge pages are quick to get again. Ordinary ones are not, and a runtime may hold on to an address.
bool Destination::stays() const {
  const bool lent = spec_.takes_turns && spec_.dest == Dest::huge && spec_.device == nullptr;
  return is_reused(spec_.dest) && !lent;
}

std::size_t Destination::allocated_bytes() const { return spec_.bytes + canary_bytes; }

std::size_t Destination::footprint_bytes() const {
  const bool huge = spec_.dest == Dest::huge || spec_.dest == Dest::fresh_huge || spec_.dest == Dest::pool;
  return round_up(allocated_bytes(), huge ? huge_page_bytes() : base_page_bytes());
}

std::byte* Destination::obtain() {
  const std::size_t size = allocated_bytes();
  switch (origin_) {
    case Origin::runtime: return (lease_ = spec_.device->allocate_pinned(size, spec_.node)).get();
    case Origin::region: return region_.emplace(size, spec_.pages, spec_.node).bytes().data();
    case Origin::pool: return (pooled_ = pool_.take(size)).data();
    case Origin::allocator:
      block_.reset(static_cast<std::byte*>(std::malloc(size)));
      if (!block_) throw std::bad_alloc();
      return block_.get();
    case Origin::reused_mapping:
    case Origin::fresh_mapping: break;
  }
  if (spec_.dest == Dest::huge || spec_.dest == Dest::fresh_huge) {
    mapping_ = Mapping::guarded(size, huge_page_bytes());
    mapping_.advise_huge(true);
  } else {
    mapping_ = is_reused(spec_.dest) ? Mapping::guarded(size, base_page_bytes()) : Mapping::plain(size);
  }
  return mapping_.bytes().data();
}

// The buffer with its canary, and with all of a mapping of its own.
std::span<std::byte> Destination::whole() const {
  const bool mapped = origin_ == Origin::reused_mapping || origin_ == Origin::fresh_mapping;
  return mapped ? mapping_.bytes() : std::span(start_, allocated_bytes());
}

void Destination::place() {
  start_ = obtain();
  if (origin_ == Origin::runtime || origin_ == Origin::region) return;
  // A refusal shows in the node that is reported.
  if (is_reused(spec_.dest) || spec_.remote) static_cast<void>(bind_to_node(whole(), spec_.node));
}

void Destination::touch() const {
  if (!populate_pages(whole())) throw Unavailable("the kernel has no memory left for the destination");
}

void Destination::allocate() {
  place();
  if (origin_ == Origin::reused_mapping) touch();
  if (spec_.memory == HostMemory::registered)
    lease_ = spec_.device->register_memory({start_, allocated_bytes()});
  if (spec_.dest == Dest::zeroed || spec_.dest == Dest::vector) std::memset(start_, 0, spec_.bytes);
  if (origin_ != Origin::fresh_mapping)
    std::memset(start_ + spec_.bytes, static_cast<int>(canary), canary_bytes);
}

void Destination::prepare(bool cold) {
  cold_ = cold && !kept_warm_;
  if (!is_reused(spec_.dest)) give_back();
  if (is_reused(spec_.dest) && start_ == nullptr) allocate();
  if (!kept_warm_) follow_earlier_frame();
}

void Destination::warm() { follow_earlier_frame(); }

// The allocator's buffers do this together, in their HeapFrame.
void Destination::follow_earlier_frame() {
  if (is_reused(spec_.dest)) return set_caches();
  if (origin_ != Origin::pool) return;
  rehearse();
  give_back();
}

void Destination::rehearse() {
  place();
  touch();
  set_caches();
}

void Destination::set_caches() const {
  if (cold_) flush_caches(bytes());
  if (kept_warm_) rewrite_lines(bytes());
}

void Destination::give_back() {
  lease_.reset();
  block_.reset();
  pooled_ = {};
  mapping_ = {};
  start_ = nullptr;
}

void Destination::release() {
  if (stays()) return;
  give_back();
  if (spec_.takes_turns) pool_.trim();
}

void Destination::check_end() const {
  if (start_ == nullptr) return;
  try {
    check_filled({start_ + spec_.bytes, canary_bytes},
                 origin_ == Origin::fresh_mapping ? std::byte{0} : canary, spec_.bytes);
  } catch (const Failure& failure) {
    throw Failure(std::string("bytes were written past the destination's end: ") + failure.what(),
                  failure.hints());
  }
}

std::span<const std::byte> Destination::delivered() {
  check_end();
  if (!backing_) backing_ = backing_of(bytes());
  return bytes();
}

std::optional<Backing> Destination::backing() const {
  return backing_ || start_ == nullptr ? backing_ : backing_of(bytes());
}

}  // namespace readbench
