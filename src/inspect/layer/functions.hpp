// Names the function that an address of this process lies in.
#pragma once

#include <string>

namespace readbench::programs {

struct Function {
  std::string name;         // without its parameters; in a stripped file, the file and the offset
  bool is_wrapper = false;  // of the OpenCL loader or its C++ bindings, so its caller is the site
};

// Slow: it reads the file's symbol table, since dladdr knows only exported functions.
Function function_at(const void* address);

}  // namespace readbench::programs
