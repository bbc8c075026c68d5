// The bytes of a trace, unpacked if they are gzip, in pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib chose the name.

namespace readbench::inspect {

inline constexpr std::uint64_t max_trace_bytes = std::uint64_t{2} << 30;
inline constexpr std::string_view gzip_magic = "\x1F\x8B";

// Every member throws UsageError for bytes that are unreadable, cut short, damaged or over the limit.
class TraceBytes {
 public:
  TraceBytes(std::string name, std::istream& file);
  ~TraceBytes();
  TraceBytes(const TraceBytes&) = delete;
  TraceBytes& operator=(const TraceBytes&) = delete;

  // Empty at the end. It stays valid until the next advance.
  [[nodiscard]] std::string_view piece() const { return piece_; }
  void advance();

  // Throws UsageError as "name: cause".
  [[noreturn]] void refuse(std::string_view cause, std::vector<std::string> hints) const;

 private:
  std::string_view read_packed();
  std::string_view unpack();
  void require_within_limit() const;

  struct EndInflation {
    void operator()(z_stream_s* stream) const;
  };

  std::string name_;
  std::istream& file_;
  std::uint64_t file_bytes_ = 0;     // 0 for a pipe
  std::uint32_t claimed_bytes_ = 0;  // what gzip's trailer says, if the file is whole
  std::uint64_t read_bytes_ = 0;
  std::uint64_t given_bytes_ = 0;
  std::vector<char> packed_;
  std::vector<char> unpacked_;
  std::unique_ptr<z_stream_s, EndInflation> gzip_;
  bool member_ended_ = false;
  std::string_view piece_;
};

// The ways to make a trace that we read, as hints.
std::vector<std::string> ways_to_trace();

}  // namespace readbench::inspect
