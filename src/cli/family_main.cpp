// readbench-hugepage, readbench-dispatch and readbench-padding: `readbench run` for one family.
#include "cli/commands.hpp"
#include "cli/program.hpp"

int main(int argc, char** argv) {
  const auto command = readbench::run_command(READBENCH_FAMILY);
  return readbench::run_program({&command, 1}, argc, argv, true);
}
