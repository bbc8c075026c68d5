// Finds the user's own code in the call stacks of a recording, and gives each stack a name of its own.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "inspect/symbols.hpp"

namespace readbench::inspect {

struct NativeFrame {
  std::string file;
  std::int64_t modified = 0;  // the file's stamp when it ran
  bool in_executable = false;
  std::uint64_t address = 0;

  auto operator<=>(const NativeFrame&) const = default;
};

struct ScriptFrame {
  std::string file;
  std::string function;
  int line = 0;
};

struct UserFrame {
  std::string function;  // in a file without symbols, the file and the address
  std::string location;  // file:line, or empty

  auto operator<=>(const UserFrame&) const = default;
};

// Calls with equal stacks come from one site. Addresses would part the copies of an unrolled loop.
struct UserStack {
  std::vector<UserFrame> frames;  // from the innermost; never empty
  std::string library_function;   // that made the call on their behalf, if one did

  auto operator<=>(const UserStack&) const = default;
};

class UserFrames {
 public:
  // Both lists start with the innermost frame.
  UserStack find(std::span<const NativeFrame> native, std::span<const ScriptFrame> script);

 private:
  enum class Owner : std::uint8_t {
    binding,  // it only passes a call on: the layer, the loader, pyopencl or the C++ bindings
    library,
    user
  };
  using OwnedFrames = std::vector<std::pair<Owner, UserFrame>>;

  const OwnedFrames& frames_of(const NativeFrame& frame);

  std::map<NativeFrame, OwnedFrames> known_;
  std::map<std::string, std::unique_ptr<Symbols>> symbols_;
};

// One for each of the distinct `stacks`: its innermost function, and what tells it from others at that
// location, as in "fetch, from solve".
std::vector<std::string> names_of_stacks(std::span<const UserStack* const> stacks);

}  // namespace readbench::inspect
