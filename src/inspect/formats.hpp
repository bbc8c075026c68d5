// The readers of each format.
#pragma once

#include "inspect/database.hpp"
#include "inspect/timeline.hpp"
#include "inspect/trace_bytes.hpp"

namespace readbench::inspect {

Timeline read_chrome_trace(TraceBytes& bytes);

bool is_nsight_database(const Database& database);
Timeline read_nsight_database(Database& database);

bool is_rocpd_database(const Database& database);
Timeline read_rocpd_database(Database& database);

}  // namespace readbench::inspect
