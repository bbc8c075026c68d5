// Every change that we advise. `diagnose` measures them, and `inspect` and the page quote them. One more fix
// is one more row in fixes.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "advice/cause.hpp"
#include "scenario/scenario.hpp"

namespace readbench {

// What a fix asks of the user, the least first.
enum class Labour { flag, call, kernel };

struct Advice {
  Cause cause = Cause::none;
  std::string about;  // a title, such as "Packing on the device"
  std::string how;    // whole sentences that name the runtime's own calls
};

struct Fix {
  std::string_view name;
  Labour labour;

  // False where it cannot be done, or where the program does it already.
  bool (*applies)(const Scenario&);

  // The user's readback after the fix. Null for one that lies outside the readback, which only a trace's
  // replay can judge.
  Scenario (*change)(Scenario);

  // `after` is what was measured.
  Advice (*advise)(const Scenario& before, const Scenario& after);

  // On a GPU, its gain lies in the driver or the link, and not in the host's share.
  bool acts_on_device = false;
};

// Within one cause, the usual remedy comes first.
std::span<const Fix> all_fixes();

// That of the first fix for the cause that applies. Its `how` is empty if none does.
Advice advice_for(Cause cause, const Scenario& scenario);

}  // namespace readbench
