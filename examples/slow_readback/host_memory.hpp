// Where a frame's buffers come from. The fixes of the destination change only this.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <readbench/buffer_pool.hpp>
#include <utility>
#include <variant>
#include <vector>

#include "options.hpp"

// A buffer, and whatever owns it. A block of the heap gets no small one beside it, since that could keep the
// allocator from handing it back to the system.
struct Bytes {
  struct Free {
    void operator()(std::byte* block) const { std::free(block); }
  };

  [[nodiscard]] std::byte* get() const { return start; }

  std::byte* start = nullptr;
  std::variant<std::shared_ptr<void>, std::vector<std::byte>, std::unique_ptr<std::byte, Free>,
               readbench::Buffer>
      owner{};
};

// Called once a frame. The frame lets go of the buffer when it ends.
using BufferSource = std::function<Bytes()>;

inline Bytes new_block(std::size_t size) {
  std::unique_ptr<std::byte, Bytes::Free> block(static_cast<std::byte*>(std::malloc(size)));
  if (!block) throw std::bad_alloc();
  std::byte* const start = block.get();
  return {start, std::move(block)};
}

inline Bytes new_vector(std::size_t size) {
  std::vector<std::byte> vector(size);
  std::byte* const start = vector.data();
  return {start, std::move(vector)};
}

// A real program first takes its model to the device, layer by layer. That leaves its mark on the allocator,
// which from then on keeps freed blocks up to the largest layer's size.
inline void load_weights(std::size_t largest_layer_bytes) {
  for (std::size_t bytes = largest_layer_bytes; bytes > 4096; bytes /= 4) {
    const Bytes layer = new_vector(bytes);
    asm volatile("" : : "r"(layer.get()) : "memory");
  }
}

// aligned_alloc would often hand back heap memory that already has small pages.
inline Bytes new_huge_pages(std::size_t size) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t rounded = (size + huge_page - 1) / huge_page * huge_page;
  const std::size_t mapped = rounded + huge_page;
  void* const mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  std::size_t space = mapped;
  madvise(std::align(huge_page, rounded, start, space), rounded, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start),
          std::shared_ptr<void>(mapping, [mapped](void* all) { munmap(all, mapped); })};
}

inline BufferSource reusing(Bytes bytes) {
  return [kept = std::make_shared<Bytes>(std::move(bytes))] { return Bytes{kept->get()}; };
}

inline BufferSource buffer_source(const Options& options, std::size_t size) {
  const std::string dest = options.choice("--dest", {"vector", "malloc", "reused"});
  const bool reused = dest == "reused" || options.applies("reuse-destination");
  if (options.applies("pool-destination")) {
    return [size, pool = std::make_shared<readbench::BufferPool>()] {
      readbench::Buffer buffer = pool->take(size);
      return Bytes{buffer.data(), std::move(buffer)};
    };
  }
  if (options.applies("huge-destination")) {
    if (reused) return reusing(new_huge_pages(size));
    return [size] { return new_huge_pages(size); };
  }
  if (reused) return reusing(new_vector(size));
  if (dest == "malloc") return [size] { return new_block(size); };
  return [size] { return new_vector(size); };
}
