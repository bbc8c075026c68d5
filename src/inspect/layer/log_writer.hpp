// Hands out the slots of this process's log. It is not safe for several threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "inspect/layer/log_format.hpp"

namespace readbench::programs {

// `whose` is RUSAGE_SELF or RUSAGE_THREAD.
std::uint64_t page_faults(int whose);

class LogWriter {
 public:
  explicit LogWriter(const std::string& folder);

  // A zeroed slot that stays mapped for good, or null once there is no room.
  Slot* take();

  // 0 where there is no room.
  std::uint32_t name(std::string_view text);

  // The page faults of the log itself. Any thread may ask.
  [[nodiscard]] std::uint64_t own_faults() const { return own_faults_.load(std::memory_order_relaxed); }

 private:
  bool grow();

  std::string path_;
  Slot* header_ = nullptr;
  Slot* chunk_ = nullptr;
  std::uint32_t taken_ = 0;
  bool stopped_ = false;
  std::atomic<std::uint64_t> own_faults_ = 0;
  std::unordered_map<std::string, std::uint32_t> names_;
};

// Makes a filled slot count, even if the process dies at the next instruction.
inline void publish(Slot& slot, SlotTag tag) { __atomic_store(&slot.tag, &tag, __ATOMIC_RELEASE); }

}  // namespace readbench::programs
