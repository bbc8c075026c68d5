// What the parts of the OpenCL layer share. None of it is ever destroyed, since a program may call OpenCL
// while it exits.
#pragma once

#include <CL/cl_icd.h>

#include "inspect/layer/recording.hpp"

namespace readbench::inspect {

inline cl_icd_dispatch driver;       // the next layer, or the driver itself
inline cl_icd_dispatch intercepted;  // an entry that is left null goes straight to it

Recording& recording();

// Fills in the entries that enqueue commands or wait for them.
void intercept_commands();

}  // namespace readbench::inspect
