// Appends to this process's log. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "inspect/layer/log_format.hpp"

namespace readbench::inspect {

class LogWriter {
 public:
  explicit LogWriter(const std::string& folder);

  // Once there is no room, both members are 0.
  struct Added {
    EntryId id = 0;
    LogEntry* entry = nullptr;  // it stays mapped for good
  };
  Added add(const LogEntry& entry);

  // Each text is written once.
  EntryId text(std::string_view whole);

 private:
  Added append(LogEntry entry);
  bool grow();

  std::string folder_;
  std::string path_;
  std::mutex mutex_;
  LogEntry* chunk_ = nullptr;
  std::uint32_t entries_ = 0;
  bool stopped_ = false;
  std::map<std::string, EntryId, std::less<>> texts_;
};

}  // namespace readbench::inspect
