// Anonymous memory straight from the kernel. Nothing is touched until populate().
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace readbench {

std::size_t base_page_bytes();

// Binds the pages that `memory` lies in. False where the kernel or the container refuses.
[[nodiscard]] bool bind_to_node(std::span<std::byte> memory, int node);

// Gives each of those pages its own memory, and may overwrite `memory`. False if there is too little, where a
// touch would have raised SIGBUS.
[[nodiscard]] bool populate_pages(std::span<std::byte> memory);

// Whether the kernel has a call for that, as it does from Linux 5.14. Without it, the pages are touched.
[[nodiscard]] bool can_populate();

// Writes `value` into each page of that size.
void touch_pages(std::span<std::byte> memory, std::size_t page_bytes, std::byte value);

// Whether every page of a mapping has its memory.
[[nodiscard]] bool is_resident(std::span<std::byte> memory);

class Mapping {
 public:
  Mapping() = default;

  // As malloc would map it. Throws Unavailable, here and below.
  static Mapping plain(std::size_t bytes);

  // Whole units of `alignment`, between inaccessible pages, so that the kernel reports on it alone.
  static Mapping guarded(std::size_t bytes, std::size_t alignment);

  // Whole pages from the pool of that size. Never a file under /dev/hugepages, which may be a card's live
  // queue.
  static Mapping from_pool(std::size_t bytes, std::size_t page_bytes);

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  void advise_huge(bool wanted) const;

  [[nodiscard]] bool bind(int node) const { return bind_to_node(bytes_, node); }
  [[nodiscard]] bool populate() const { return populate_pages(bytes_); }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* start) const;
  };

  Mapping(std::size_t bytes, int protection, int flags);

  std::unique_ptr<std::byte, Unmap> whole_{nullptr, Unmap{0}};
  std::span<std::byte> bytes_;
};

}  // namespace readbench
