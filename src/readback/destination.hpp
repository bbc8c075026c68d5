// The host buffer that a readback fills.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "dispatch/device.hpp"
#include "hugepage/region.hpp"
#include "readbench/buffer_pool.hpp"

namespace readbench {

struct DestinationSpec {
  std::size_t bytes = 0;
  Dest dest = Dest::reused;
  int node = 0;
  bool remote = false;  // first touch would pick another node, so a fresh buffer has to be bound as well
  HostMemory memory = HostMemory::pageable;
  Pages pages = Pages::automatic;  // of registered memory
  Device* device = nullptr;        // whose runtime writes to it; needed for any but pageable memory
  bool takes_turns = false;        // with other arms' buffers, so it holds little memory between its samples
};

class Destination {
 public:
  explicit Destination(const DestinationSpec& spec);

  [[nodiscard]] const DestinationSpec& spec() const { return spec_; }

  // Untimed, before each run. With `cold`, memory that is used again is flushed from the caches. A reused
  // buffer exists from here until release(), at the least.
  void prepare(bool cold);

  // From now on it is never flushed. warm() is to follow each prepare(), as late as possible: it leaves the
  // buffer as a program's loop does, which wrote and read it in the frame before.
  void keep_warm() { kept_warm_ = true; }
  void warm();

  // Timed: what a program does to get the buffer.
  std::span<std::byte> acquire() {
    if (!is_reused(spec_.dest)) allocate();
    return bytes();
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return {start_, spec_.bytes}; }

  // Untimed. Throws Failure if the buffer is there, and anything was written past its end.
  void check_end() const;

  // Untimed: what was delivered, after that check.
  std::span<const std::byte> delivered();

  // What a program does with an acquired buffer after its frame. It is timed where is_freed_in_time().
  void give_back();

  // Untimed, after a sample.
  void release();

  // Untimed: takes the buffer and uses it, as the frame before would have. give_back() follows.
  void rehearse();

  [[nodiscard]] bool is_on_heap() const { return origin_ == Origin::allocator; }
  [[nodiscard]] bool is_freed_in_time() const { return is_on_heap() || origin_ == Origin::pool; }

  // Whether it keeps its memory from one sample to the next.
  [[nodiscard]] bool stays() const;

  // With the canary; and that in whole pages.
  [[nodiscard]] std::size_t allocated_bytes() const;
  [[nodiscard]] std::size_t footprint_bytes() const;

  // As it was at the first delivery, or else as it is now. Empty for a buffer that is gone and had none.
  [[nodiscard]] std::optional<Backing> backing() const;

 private:
  enum class Origin { reused_mapping, fresh_mapping, allocator, pool, region, runtime };
  struct Free {
    void operator()(std::byte* block) const { std::free(block); }
  };

  static Origin origin_of(const DestinationSpec& spec);
  std::byte* obtain();
  void place();
  void touch() const;
  void follow_earlier_frame();
  void set_caches() const;
  void allocate();
  [[nodiscard]] std::span<std::byte> whole() const;

  DestinationSpec spec_;
  Origin origin_;
  Mapping mapping_;
  std::unique_ptr<std::byte, Free> block_;
  BufferPool pool_{max_bytes};
  Buffer pooled_;
  std::optional<Region> region_;
  HostLease lease_;  // goes before the memory does
  std::byte* start_ = nullptr;
  bool cold_ = true;
  bool kept_warm_ = false;
  std::optional<Backing> backing_;
};

}  // namespace readbench
