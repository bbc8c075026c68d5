// The log that the OpenCL layer keeps for each process: an array of entries in a mapped file, so that all
// that was written outlives a crash. It never leaves the machine, and `record` of the same build reads it.
// A process holds an flock on its log for as long as it may write to it.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace readbench::inspect {

inline constexpr const char* log_folder_variable = "READBENCH_RECORD_FOLDER";
inline constexpr const char* log_name_prefix = "log-";

// `record` makes this file in the folder, and a process that cannot log a call removes it. That takes neither
// space nor a descriptor, so it works where nothing else does.
inline constexpr const char* nothing_lost_file = "nothing-lost";

// As a trace, this many come to about the 2 GiB that `inspect` reads.
inline constexpr std::uint32_t most_log_entries = 1 << 22;

// An entry's place in its log. It only ever refers to an earlier one, and 0 is none.
using EntryId = std::uint32_t;

// A longer text takes several entries, and goes by its last.
struct LoggedText {
  EntryId earlier_part;
  std::array<char, 116> part;
};

// One frame of a call stack, which goes by its innermost.
struct LoggedFrame {
  EntryId outer;
  EntryId file;      // an executable, a library or a script
  EntryId function;  // of a script only
  bool in_executable;
  std::uint64_t position;  // the call's address as the file was linked, or the line of a script
  std::int64_t modified;   // tells whether the file is still the one that ran
};

inline std::int64_t modification_stamp(const struct stat& file) {
  return file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec;
}

enum class CommandKind : std::uint8_t { wait, kernel, readback, upload, other };

// The kind of a read's destination.
enum class LoggedMemory : std::uint8_t { pageable, pinned, shared };

// Times are nanoseconds of CLOCK_MONOTONIC.
struct LoggedCall {
  std::uint32_t thread;
  EntryId function;
  EntryId kernel;
  EntryId native_stack;
  EntryId script_stack;
  std::uint32_t queue;  // from 1; 0 for a wait for events
  std::uint16_t device;
  CommandKind kind;
  bool blocking;
  bool out_of_order;  // whether its queue is
  LoggedMemory memory;
  std::int64_t call_start;
  std::int64_t call_end;
  std::int64_t start;   // on the device
  std::int64_t end;     // 0 until the command is seen to have ended
  std::uint64_t event;  // the handle that the program got, if it asked for one
  std::uint64_t bytes;
  std::uint64_t buffer;
  std::uint64_t offset;
  std::uint64_t rows;
  std::uint64_t pitch;
  std::uint64_t faulted_bytes;
};

// Part of a call's wait list. Unused places are 0.
struct LoggedWaitList {
  EntryId call;
  std::array<std::uint64_t, 14> events;
};

enum class EntryKind : std::uint8_t { unused, process, text, frame, call, wait_list, foreign_event, note };

struct LogEntry {
  EntryKind kind;  // written last
  union {
    LoggedText text;
    std::uint32_t process;  // the first entry
    LoggedFrame frame;
    LoggedCall call;
    LoggedWaitList wait_list;
    std::uint64_t foreign_event;  // a handle that now stands for no logged command
    EntryId note;                 // on something that the layer cannot see
  };
};
static_assert(sizeof(LogEntry) == 128);

}  // namespace readbench::inspect
