// The copy kernels that a user can name: ours, the library's calls, `auto`, and their own as LIBRARY:SYMBOL.
#pragma once

#include <string>
#include <string_view>

#include "kernels/kernels.hpp"
#include "scenario/read_method.hpp"

namespace readbench {

// The name that cases use. A user's kernel is loaded for good, and becomes user-SYMBOL. Throws UsageError for
// an unknown name, library or symbol, and Unavailable for a kernel that this CPU lacks.
std::string resolve_kernel_name(std::string_view text);

// For a resolved name other than `auto`.
const Kernel& kernel_named(std::string_view name);

bool any_user_kernel();

}  // namespace readbench
