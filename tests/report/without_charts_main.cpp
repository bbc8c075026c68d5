#include "cli/program.hpp"
#include "cli/results/commands.hpp"

int main(int argc, char** argv) {
  return readbench::run_program(readbench::result_commands(), argc, argv, false);
}
