// A ring of bytes between one producer and one consumer. Its two counters only grow.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

namespace readbench {

class Ring {
 public:
  explicit Ring(std::span<std::byte> memory) : memory_(memory) {}

  [[nodiscard]] std::size_t capacity() const { return memory_.size(); }

  // The producer's side. Reserved bytes stay invisible until they are published.

  // Acquire: the consumer must have finished reading what it released.
  [[nodiscard]] std::size_t room() const {
    return capacity() - (reserved_ - released_.load(std::memory_order_acquire));
  }

  // Up to `bytes` of the room that the caller has seen, and fewer where the ring wraps.
  std::span<std::byte> reserve(std::size_t bytes) {
    const auto span = memory_.subspan(write_at_, std::min(bytes, capacity() - write_at_));
    reserved_ += span.size();
    write_at_ = wrapped(write_at_ + span.size());
    return span;
  }

  // Release: the consumer must see the bytes. Streaming stores need their own fence first.
  void publish() { published_.store(reserved_, std::memory_order_release); }

  // The consumer's side.

  [[nodiscard]] std::size_t pending() const {
    return published_.load(std::memory_order_acquire) - released_.load(std::memory_order_relaxed);
  }

  // The pending bytes up to the ring's end.
  [[nodiscard]] std::span<const std::byte> readable() const {
    return memory_.subspan(read_at_, std::min(pending(), capacity() - read_at_));
  }

  void release(std::size_t bytes) {
    read_at_ = wrapped(read_at_ + bytes);
    released_.store(released_.load(std::memory_order_relaxed) + bytes, std::memory_order_release);
  }

 private:
  [[nodiscard]] std::size_t wrapped(std::size_t at) const { return at >= capacity() ? at - capacity() : at; }

  std::span<std::byte> memory_;
  alignas(128) std::atomic<std::size_t> published_{0};
  std::size_t reserved_ = 0;
  std::size_t write_at_ = 0;
  alignas(128) std::atomic<std::size_t> released_{0};
  std::size_t read_at_ = 0;
};

}  // namespace readbench
