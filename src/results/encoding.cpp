#include "results/encoding.hpp"

#include <utf8.h>

#include <iterator>

namespace readbench {

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  for (auto bad = utf8::find_invalid(bytes); bad != std::string_view::npos; bad = utf8::find_invalid(bytes)) {
    text.append(bytes.substr(0, bad));
    utf8::append(static_cast<unsigned char>(bytes[bad]), std::back_inserter(text));
    bytes.remove_prefix(bad + 1);
  }
  return text.append(bytes);
}

}  // namespace readbench
