// The log that the OpenCL layer keeps for each process: an array of slots in a mapped file, so that all that
// was written outlives a crash. It never leaves the machine, and `record` of the same build reads it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace readbench::programs {

inline constexpr const char* log_folder_variable = "READBENCH_RECORD_FOLDER";

// A slot's tag is written last.
enum class SlotTag : std::uint8_t { unused, header, name, wait, kernel, transfer, readback };

// The kind of a read's destination.
enum class LoggedMemory : std::uint8_t { pageable, pinned, shared };

// Names are given by the place of their slot. Times are nanoseconds of CLOCK_MONOTONIC.
struct LoggedCall {
  std::uint32_t thread;
  std::uint32_t function;
  std::uint32_t caller;
  std::uint32_t kernel;
  std::uint32_t device;
  std::uint32_t queue;
  bool blocking;
  LoggedMemory memory;
  std::int64_t call_start;
  std::int64_t call_end;
  std::int64_t start;  // on the device
  std::int64_t end;    // 0 until the command is seen to have ended
  std::uint64_t bytes;
  std::uint64_t buffer;
  std::uint64_t offset;
  std::uint64_t rows;
  std::uint64_t pitch;
  std::uint64_t faults;
};

struct LogHeader {
  std::uint32_t process;
  bool stopped;  // for want of room
};

struct Slot {
  SlotTag tag;
  union {
    std::array<char, 120> name;
    LogHeader header;
    LoggedCall call;
  };
};
static_assert(sizeof(Slot) == 128);

}  // namespace readbench::programs
