// The limits that this process's control groups set, under cgroup v1 or v2.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace readbench {

class Cgroups {
 public:
  // `proc` holds the files cgroup and mountinfo.
  explicit Cgroups(std::filesystem::path proc = "/proc/self") : proc_(std::move(proc)) {}

  // What the tightest limit leaves, counting file cache as free. Empty, here and below, without a limit.
  [[nodiscard]] std::optional<std::size_t> free_memory_bytes() const;
  [[nodiscard]] std::optional<std::size_t> free_hugetlb_bytes(std::size_t page_bytes) const;

  // In CPUs.
  [[nodiscard]] std::optional<double> cpu_quota() const;

  // How often a quota has stopped the group so far.
  [[nodiscard]] std::size_t throttled_periods() const;

 private:
  // The process's group for a controller, and then each one above it.
  [[nodiscard]] std::vector<std::filesystem::path> groups(std::string_view controller) const;

  std::filesystem::path proc_;
};

}  // namespace readbench
