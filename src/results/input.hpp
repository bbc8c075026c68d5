// A user's file as UTF-8 text, and errors that point into it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/document.hpp"

namespace readbench {

inline constexpr std::size_t max_input_bytes = std::size_t{256} << 20;

struct Input {
  std::string name;
  std::string text;  // valid UTF-8, with no byte order mark and no NUL

  [[nodiscard]] std::size_t line_at(std::size_t position) const;

  // Throws UsageError as "name:line: cause". Line 0 stands for the whole file.
  [[noreturn]] void refuse(std::size_t line, std::string_view cause,
                           std::vector<std::string> hints = {}) const;
};

// Takes UTF-8, or UTF-16 with a byte order mark. Throws UsageError for anything else, and for an empty file.
Input decode_input(std::string name, std::string bytes);

// The same for a file or a pipe. Also throws UsageError if it is unreadable or over the limit.
Input read_input(const std::filesystem::path& path);

// The start of `text` in quotes, for a message.
std::string excerpt(std::string_view text);

}  // namespace readbench
