#include "dispatch/backends/shared_library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>

#include "base/files.hpp"

namespace readbench {
namespace {

// How much of the file the loader would map. It is 0 for what is not 64-bit ELF, which the loader refuses.
std::uintmax_t mapped_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return 0;
  }
  std::uintmax_t end = 0;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  Elf64_Phdr segment{};
  for (int i = 0; i < header.e_phnum && file.read(reinterpret_cast<char*>(&segment), sizeof segment); ++i) {
    if (segment.p_type == PT_LOAD) end = std::max<std::uintmax_t>(end, segment.p_offset + segment.p_filesz);
  }
  return end;
}

}  // namespace

SharedLibrary open_shared_library(const std::filesystem::path& path) {
  protect_input(path);
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (const auto needed = error ? 0 : mapped_bytes(path); needed > size) {
    return {.refusal = fmt::format("{}: the file is cut short, at {} B of {} B or more", path.string(), size,
                                   needed)};
  }
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return {handle, handle == nullptr ? dlerror() : ""};
}

}  // namespace readbench
