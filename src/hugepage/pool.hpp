// The kinds of page, and what this host has of each. Nothing here changes a setting.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace readbench {

enum class Pages { automatic, small, transparent, huge_2m, huge_1g };
inline constexpr Names<Pages, 5> pages_names{"kind of page", {"auto", "4k", "thp", "2m", "1g"}};

// The size of a page of a kind other than `automatic`.
std::size_t page_bytes_of(Pages pages);

// Free and unreserved pages in a pool, on one node. Empty if the kernel has no pool of that size.
std::optional<std::size_t> free_pool_pages(Pages pages, int node);

// always, madvise or never; never also if they are switched off for this process alone.
std::string transparent_mode();

inline constexpr std::string_view transparent_command =
    "echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled";

// Throws Unavailable, with the command that would help, unless `bytes` can be had on such pages.
void require_pages(Pages pages, std::size_t bytes, int node);
bool has_pages(Pages pages, std::size_t bytes, int node);

// The command that grows a pool until it has `count` free pages.
std::string reserve_command(Pages pages, std::size_t count, int node);

}  // namespace readbench
