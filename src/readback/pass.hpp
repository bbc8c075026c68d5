// A pass over memory that follows the read, and the chain of such passes with their buffers.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "host/team.hpp"
#include "readback/destination.hpp"

namespace readbench {

// Where a runtime or a library may do its work, besides the measuring thread.
struct Workers {
  Team* team = nullptr;   // stands for the thread pools of tt-metal and torch
  std::vector<int> cpus;  // for readbench::join, which has threads of its own

  // Calls `work` with each number below `count`, on the team if there is one.
  void share(std::size_t count, const std::function<void(std::size_t)>& work) const;
};

// A join has one for each part that is no copy, and any other pass has one.
using PassInputs = std::span<const std::span<const std::byte>>;

struct PassRun {
  std::byte* to;
  PassInputs from;
  const Workers& workers;

  // Set by a pass that would take too long, and so timed only a sample of its work.
  std::optional<Nanoseconds> scaled_time;
};

struct Pass {
  Stage stage;
  std::size_t result_bytes;
  std::optional<Dest> dest;  // of the result, where that is not the user's choice
  std::function<void(PassRun&)> run;
};

// Gives a buffer of the user's kind, unless `dest` names another. Those of one frame differ in `role`.
using BufferMaker =
    std::function<Destination&(std::size_t bytes, std::optional<Dest> dest, const std::string& role)>;

// Each pass reads the result of the one before.
class PassChain {
 public:
  // With `in_library`, the chain is one call of a library: it gets each buffer just before the pass that
  // fills it, and frees all but the last as it returns. Otherwise acquire() gets them all.
  PassChain(std::vector<Pass> passes, bool in_library, const BufferMaker& make_buffer);

  [[nodiscard]] bool empty() const { return passes_.empty(); }
  [[nodiscard]] Destination& output() const { return *results_.back(); }

  void prepare() const;
  void acquire() const;
  void run(PassInputs from, const Workers& workers, Stopwatch& watch) const;

  // Throws Failure if a pass wrote past the end of a buffer that is still there.
  void check_ends() const;
  void release() const;

 private:
  std::vector<Pass> passes_;
  std::vector<Destination*> results_;
  bool in_library_;
};

}  // namespace readbench
