#include "inspect/layer/functions.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <string_view>

namespace readbench::programs {
namespace {

template <class Value>
bool read_next(std::ifstream& file, Value& value) {
  return static_cast<bool>(file.read(reinterpret_cast<char*>(&value), sizeof value));
}

template <class Value>
bool read_at(std::ifstream& file, std::uint64_t offset, Value& value) {
  return file.seekg(static_cast<std::streamoff>(offset)) && read_next(file, value);
}

std::string symbol_in(const char* path, std::uintptr_t offset) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  if (!read_next(file, header)) return "";
  const auto read_section = [&](std::size_t index, ElfW(Shdr) & section) {
    return read_at(file, header.e_shoff + index * sizeof section, section);
  };
  ElfW(Shdr) table{};
  for (std::size_t index = 0; table.sh_type != SHT_SYMTAB; ++index) {
    if (index == header.e_shnum || !read_section(index, table)) return "";
  }
  ElfW(Shdr) strings{};
  if (!read_section(table.sh_link, strings)) return "";
  file.seekg(static_cast<std::streamoff>(table.sh_offset));
  ElfW(Sym) symbol{};
  for (auto left = table.sh_size / sizeof symbol; left > 0 && read_next(file, symbol); --left) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || offset - symbol.st_value >= symbol.st_size) continue;
    std::string name;
    std::getline(file.seekg(static_cast<std::streamoff>(strings.sh_offset + symbol.st_name)), name, '\0');
    return name;
  }
  return "";
}

// A compiler's clone, such as f.isra.0, is f.
std::string readable(const std::string& symbol) {
  auto name = symbol.substr(0, symbol.find('.'));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return name;
  name = demangled.get();
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (auto at = name.find(anonymous); at != std::string::npos; at = name.find(anonymous))
    name.erase(at, anonymous.size());
  int depth = 0;
  for (auto at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace

Function function_at(const void* address) {
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
    return {"(generated code)"};
  const std::string path = info.dli_fname;
  const auto file = path.substr(path.rfind('/') + 1);
  const auto offset = reinterpret_cast<std::uintptr_t>(address) - module->l_addr;
  auto symbol = symbol_in(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name, offset);
  if (symbol.empty() && info.dli_sname != nullptr) symbol = info.dli_sname;

  Function function{readable(symbol), file.starts_with("libOpenCL.so")};
  for (const char* bindings : {"_ZN2cl", "_ZNK2cl", "_ZN5boost7compute"})
    function.is_wrapper = function.is_wrapper || symbol.starts_with(bindings);
  if (symbol.empty()) {
    std::array<char, 24> hex{};
    std::snprintf(hex.data(), hex.size(), "+0x%zx", static_cast<std::size_t>(offset));
    function.name = file + hex.data();
  }
  return function;
}

}  // namespace readbench::programs
