#include "results/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

namespace readbench {
namespace {

// Converts as much as is valid, and returns how many bytes that was.
std::size_t recode(std::string_view bytes, const char* from, const char* to, std::string& text) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return 0;
  std::array<char, 1 << 12> chunk{};
  char* source = const_cast<char*>(bytes.data());  // iconv only reads it
  std::size_t left = bytes.size();
  for (bool valid = true; left > 0 && valid;) {
    char* target = chunk.data();
    std::size_t room = chunk.size();
    valid =
        iconv(converter, &source, &left, &target, &room) != static_cast<std::size_t>(-1) || errno == E2BIG;
    text.append(chunk.data(), target);
  }
  iconv_close(converter);
  return bytes.size() - left;
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes, const char* from) {
  std::string text;
  if (recode(bytes, from, "UTF-8", text) < bytes.size()) return {};
  return text;
}

// By way of UTF-16, because glibc's UTF-8 alone lets code points past U+10FFFF through.
std::size_t utf8_prefix(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return static_cast<unsigned char>(c) < 0x80; }))
    return bytes.size();
  std::string unused;
  return recode(bytes, "UTF-8", "UTF-16LE", unused);
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  for (auto good = utf8_prefix(bytes); good < bytes.size(); good = utf8_prefix(bytes)) {
    text.append(bytes.substr(0, good)).append(to_utf8(bytes.substr(good, 1), "ISO-8859-1").value_or("?"));
    bytes.remove_prefix(good + 1);
  }
  return text.append(bytes);
}

}  // namespace readbench
