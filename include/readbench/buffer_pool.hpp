// Destinations that are used again, so that a readback pays no page faults. Link readbench::copy.
#pragma once

#include <cstddef>
#include <memory>

namespace readbench {

class Buffer;

// Any threads may take buffers and destroy them at once, and a process may fork meanwhile. The child then has
// its own copy of the pool and of every buffer.
class BufferPool {
 public:
  // The pool keeps at most `most_kept_bytes`, in at most 256 buffers, and frees those longest unused first.
  // Buffers that are taken do not count.
  explicit BufferPool(std::size_t most_kept_bytes);
  BufferPool();  // keeps 1 GiB
  ~BufferPool();
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  // A buffer whose bytes are unspecified: they may be those of an earlier buffer. It starts on a cache line,
  // and holds at most a quarter more memory than was asked for, or the rest of its last line. From 2 MiB up
  // it starts on a 2 MiB boundary, and is on transparent huge pages if the system gives them. Throws
  // std::bad_alloc.
  [[nodiscard]] Buffer take(std::size_t bytes);

  [[nodiscard]] std::size_t kept_bytes() const;

  // Frees all that is kept.
  void trim();

 private:
  friend class Buffer;
  class FreeList;
  std::shared_ptr<FreeList> free_list_;
};

// Goes back to its pool when destroyed, or is freed if the pool has gone.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  // Null and 0 for an empty buffer, and for one that was moved from.
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  friend class BufferPool;
  std::shared_ptr<BufferPool::FreeList> home_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace readbench
