#include "readbench/buffer_pool.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <mutex>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/geometry.hpp"

namespace readbench {

struct PoolBlock {
  std::byte* data;
  std::size_t capacity;
};

namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
// The allocator may keep what is freed, so only smaller buffers come from it.
constexpr std::size_t least_mapped_bytes = std::size_t{128} << 10;
constexpr std::size_t small_alignment = 64;
// Bounds the search for a fit.
constexpr std::size_t most_kept_blocks = 256;

// One lock serves all pools, so that fork can hold it: a child must not inherit it from a thread that it
// lacks. Memory is never mapped or freed under it.
constinit std::mutex pools_mutex;
[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { pools_mutex.lock(); }, [] { pools_mutex.unlock(); }, [] { pools_mutex.unlock(); });

// At most an eighth more, so that a buffer serves sizes close to its first.
std::size_t capacity_for(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  return round_up(bytes, std::clamp(std::bit_floor(bytes) / 8, small_alignment, huge_page_bytes));
}

std::byte* map_pages(std::size_t bytes) {
  void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(mapped);
}

PoolBlock allocate_block(std::size_t capacity) {
  if (capacity < least_mapped_bytes) {
    return {static_cast<std::byte*>(operator new(capacity, std::align_val_t{small_alignment})), capacity};
  }
  if (capacity < huge_page_bytes) return {map_pages(capacity), capacity};
  // Only an aligned range gets huge pages, so map one more and cut off both ends. What is left over after the
  // last whole one gets base pages.
  std::byte* const mapped = map_pages(capacity + huge_page_bytes);
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page_bytes;
  std::byte* const data = mapped + head;
  if (head != 0) munmap(mapped, head);
  munmap(data + capacity, huge_page_bytes - head);
  madvise(data, capacity, MADV_HUGEPAGE);  // where it fails, base pages serve
  return {data, capacity};
}

void free_block(PoolBlock block) {
  if (block.capacity < least_mapped_bytes) {
    operator delete(block.data, std::align_val_t{small_alignment});
  } else {
    munmap(block.data, block.capacity);
  }
}

}  // namespace

class BufferPool::FreeList {
 public:
  explicit FreeList(std::size_t most_bytes) : most_bytes_(most_bytes) { blocks_.reserve(most_kept_blocks); }

  // The tightest fit that is at most a quarter too large. Of equals, the last one used may still be in a
  // cache.
  std::optional<PoolBlock> take(std::size_t bytes) {
    const std::size_t most = std::max(capacity_for(bytes), bytes + bytes / 4);
    const std::lock_guard lock(pools_mutex);
    auto best = blocks_.end();
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      const bool fits = block->capacity >= bytes && block->capacity <= most;
      if (fits && (best == blocks_.end() || block->capacity <= best->capacity)) best = block;
    }
    if (best == blocks_.end()) return std::nullopt;
    return remove(best);
  }

  void give_back(PoolBlock block) {
    for (std::unique_lock lock(pools_mutex); block.capacity <= most_bytes_; lock.lock()) {
      if (blocks_.size() < most_kept_blocks && block.capacity <= most_bytes_ - bytes_) {
        blocks_.push_back(block);
        bytes_ += block.capacity;
        return;
      }
      const PoolBlock oldest = remove(blocks_.begin());
      lock.unlock();
      free_block(oldest);
    }
    free_block(block);
  }

  void trim() {
    for (std::unique_lock lock(pools_mutex); !blocks_.empty(); lock.lock()) {
      const PoolBlock oldest = remove(blocks_.begin());
      lock.unlock();
      free_block(oldest);
    }
  }

  void stop_keeping() {
    const std::lock_guard lock(pools_mutex);
    most_bytes_ = 0;
  }

  [[nodiscard]] std::size_t bytes() const {
    const std::lock_guard lock(pools_mutex);
    return bytes_;
  }

 private:
  PoolBlock remove(std::vector<PoolBlock>::iterator place) {
    const PoolBlock block = *place;
    blocks_.erase(place);
    bytes_ -= block.capacity;
    return block;
  }

  std::vector<PoolBlock> blocks_;  // the longest unused first
  std::size_t bytes_ = 0;
  std::size_t most_bytes_;
};

BufferPool::BufferPool(std::size_t most_kept_bytes)
    : free_list_(std::make_shared<FreeList>(most_kept_bytes)) {}
BufferPool::BufferPool() : BufferPool(std::size_t{1} << 30) {}

BufferPool::~BufferPool() {
  free_list_->stop_keeping();
  free_list_->trim();
}

Buffer BufferPool::take(std::size_t bytes) {
  Buffer buffer;
  if (bytes == 0) return buffer;
  const auto kept = free_list_->take(bytes);
  const PoolBlock block = kept ? *kept : allocate_block(capacity_for(bytes));
  buffer.home_ = free_list_;
  buffer.data_ = block.data;
  buffer.size_ = bytes;
  buffer.capacity_ = block.capacity;
  return buffer;
}

std::size_t BufferPool::kept_bytes() const { return free_list_->bytes(); }
void BufferPool::trim() { free_list_->trim(); }

Buffer::Buffer(Buffer&& other) noexcept
    : home_(std::move(other.home_)),
      data_(std::exchange(other.data_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      capacity_(other.capacity_) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(home_, taken.home_);
  std::swap(data_, taken.data_);
  std::swap(size_, taken.size_);
  std::swap(capacity_, taken.capacity_);
  return *this;
}

Buffer::~Buffer() {
  if (home_) home_->give_back({data_, capacity_});
}

}  // namespace readbench
