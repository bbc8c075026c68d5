#include "cli/commands.hpp"
#include "cli/program.hpp"

int main(int argc, char** argv) { return readbench::run_program(readbench::all_commands(), argc, argv); }
