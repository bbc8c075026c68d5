#include "results/input.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace readbench {
namespace {

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string utf16_text(const Input& input) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(input.text[at]); };
  const std::size_t high = byte(0) == 0xFE ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < input.text.size(); at += 2)
    units += static_cast<char16_t>(byte(at + high) << 8 | byte(at + 1 - high));
  const auto* const damaged = "this is binary data, or UTF-16 that is cut short";
  if (input.text.size() % 2 != 0) input.refuse(0, damaged, {"save it as UTF-8"});
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    input.refuse(0, damaged, {"save it as UTF-8"});
  }
}

void refuse_binary(const Input& input) {
  if (input.text.starts_with("PK\x03\x04")) {
    input.refuse(0, "this is a workbook or a zip archive", {"save the sheet as CSV, or unpack the archive"});
  }
  if (input.text.starts_with("\x1F\x8B"))
    input.refuse(0, "this file is compressed", {"unpack it with gunzip"});
  const auto nul = input.text.find('\0');
  if (nul == std::string::npos) return;
  input.refuse(input.line_at(nul), "a NUL byte: this is binary data, not text",
               {"give a CSV or JSON file, saved as UTF-8"});
}

}  // namespace

std::size_t Input::line_at(std::size_t position) const {
  return 1 + std::ranges::count(std::string_view(text).substr(0, position), '\n');
}

void Input::refuse(std::size_t line, std::string_view cause, std::vector<std::string> hints) const {
  const auto place = line == 0 ? name : fmt::format("{}:{}", name, line);
  throw UsageError(printable(fmt::format("{}: {}", place, cause)), std::move(hints));
}

Input decode_input(std::string name, std::string bytes) {
  Input input{std::move(name), std::move(bytes)};
  if (is_utf16(input.text)) input.text = utf16_text(input);
  refuse_binary(input);
  if (utf8::starts_with_bom(input.text)) input.text.erase(0, sizeof utf8::bom);
  if (const auto bad = utf8::find_invalid(input.text); bad != std::string::npos) {
    input.refuse(input.line_at(bad),
                 fmt::format("the byte 0x{:02X} is not UTF-8", static_cast<unsigned char>(input.text[bad])),
                 {"save the file as UTF-8; a spreadsheet calls that \"CSV UTF-8\""});
  }
  if (trim(input.text).empty()) {
    input.refuse(0, "the file is empty", {"check that the program which wrote it ran to its end"});
  }
  return input;
}

Input read_input(const std::filesystem::path& path) {
  protect_input(path);
  Input raw{path.string()};
  const auto refuse_unreadable = [&] {
    raw.refuse(0, fmt::format("cannot read it: {}", std::strerror(errno)),
               {"check the path and its permissions"});
  };
  const auto require_within_limit = [&](std::size_t bytes) {
    if (bytes > max_input_bytes)
      raw.refuse(0, "the file is over the limit of 256 MiB", {"split the run by case"});
  };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (!file) refuse_unreadable();
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) {
    require_within_limit(size);
    raw.text.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    const std::string_view piece(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0) refuse_unreadable();
    raw.text += piece;
    require_within_limit(raw.text.size());
    if (piece.find('\0') != std::string_view::npos && !is_utf16(raw.text)) break;
  }
  return decode_input(std::move(raw.name), std::move(raw.text));
}

std::string excerpt(std::string_view text) {
  auto size = std::min<std::size_t>(text.size(), 120);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return fmt::format("'{}{}'", printable(text.substr(0, size)), size < text.size() ? "..." : "");
}

}  // namespace readbench
