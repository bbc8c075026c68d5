// Finds out whether a launcher started several of us, and joins the others through the MPI plug-in.
#pragma once

#include <memory>
#include <string>

#include "host/ranks.hpp"

namespace readbench {

// Throws rather than let N processes each write a result of their own: UsageError for a command that cannot
// run on several ranks, and Unavailable without a plug-in that speaks the launcher's MPI.
std::unique_ptr<Ranks> join_ranks(const std::string& command, bool command_takes_ranks);

}  // namespace readbench

// The plug-in's one export. It starts MPI, and deleting the result ends it.
extern "C" __attribute__((visibility("default"))) readbench::Ranks* readbench_start_mpi();
