// Names the code at an address of an executable or a library, from its symbols and debug information.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace readbench::inspect {

struct SourcePlace {
  std::string symbol;          // mangled, and empty where the file has none
  std::filesystem::path file;  // empty without debug information
  int line = 0;
};

class Symbols {
 public:
  // A file that cannot be read names nothing.
  explicit Symbols(const std::filesystem::path& file);
  ~Symbols();
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;

  // The function at an address as the file was linked.
  [[nodiscard]] std::string symbol_at(std::uint64_t address) const;

  // That function, after any that were inlined into it there. It is never empty.
  [[nodiscard]] std::vector<SourcePlace> places_at(std::uint64_t address);

 private:
  struct Module;
  std::unique_ptr<Module> module_;
};

// As its source spells it, without parameters.
std::string function_name(const std::string& symbol);

}  // namespace readbench::inspect
