// What this build was made from.
#pragma once

namespace readbench {

extern const char* const version;
extern const char* const commit;  // "unknown" outside a git checkout

}  // namespace readbench
