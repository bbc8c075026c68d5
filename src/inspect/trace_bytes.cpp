#include "inspect/trace_bytes.hpp"

#include <endian.h>
#include <zlib.h>

#include <new>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench::inspect {
namespace {

constexpr std::size_t piece_bytes = 64 * kib;
constexpr const char* copy_again = "copy the file again, or take the trace again and let the profiler finish";

}  // namespace

void TraceBytes::EndInflation::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

TraceBytes::TraceBytes(std::string name, std::istream& file)
    : name_(std::move(name)), file_(file), packed_(piece_bytes) {
  if (file_.seekg(-4, std::ios::end) && file_.read(reinterpret_cast<char*>(&claimed_bytes_), 4)) {
    claimed_bytes_ = le32toh(claimed_bytes_);
    file_bytes_ = static_cast<std::uint64_t>(file_.tellg());
    file_.seekg(0);
  }
  file_.clear();
  piece_ = read_packed();
  if (piece_.starts_with(gzip_magic)) {
    gzip_.reset(new z_stream{});
    if (inflateInit2(gzip_.get(), MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
    gzip_->next_in = reinterpret_cast<Bytef*>(packed_.data());
    gzip_->avail_in = static_cast<uInt>(piece_.size());
    unpacked_.resize(piece_bytes);
    piece_ = unpack();
  }
  given_bytes_ = piece_.size();
  require_within_limit();
}

TraceBytes::~TraceBytes() = default;

void TraceBytes::advance() {
  piece_ = gzip_ ? unpack() : read_packed();
  given_bytes_ += piece_.size();
  require_within_limit();
}

void TraceBytes::refuse(std::string_view cause, std::vector<std::string> hints) const {
  throw UsageError(printable(name_ + ": " + std::string(cause)), std::move(hints));
}

std::string_view TraceBytes::read_packed() {
  file_.read(packed_.data(), static_cast<std::streamsize>(packed_.size()));
  if (file_.bad()) refuse("cannot read it", {"check the disk that it is on"});
  const auto size = static_cast<std::size_t>(file_.gcount());
  read_bytes_ += size;
  return {packed_.data(), size};
}

std::string_view TraceBytes::unpack() {
  gzip_->next_out = reinterpret_cast<Bytef*>(unpacked_.data());
  gzip_->avail_out = static_cast<uInt>(unpacked_.size());
  while (gzip_->avail_out > 0) {
    if (gzip_->avail_in == 0) {
      gzip_->avail_in = static_cast<uInt>(read_packed().size());
      gzip_->next_in = reinterpret_cast<Bytef*>(packed_.data());
    }
    if (member_ended_ && gzip_->avail_in == 0) break;
    if (member_ended_) inflateReset(gzip_.get());
    const int result = inflate(gzip_.get(), Z_NO_FLUSH);
    member_ended_ = result == Z_STREAM_END;
    if (result == Z_BUF_ERROR) refuse("the gzip file is cut short", {copy_again});
    if (result != Z_OK && !member_ended_) refuse("the gzip file is damaged", {copy_again});
  }
  return {unpacked_.data(), unpacked_.size() - gzip_->avail_out};
}

// To unpack 2 GiB takes seconds, so the size is foretold from the rate so far. That alone could wrong a file
// whose parts differ. It must agree with the trailer, or be a rate that no real trace has: theirs is 10
// to 30.
void TraceBytes::require_within_limit() const {
  bool over = given_bytes_ > max_trace_bytes || file_bytes_ > max_trace_bytes;
  if (gzip_ && given_bytes_ >= 16 * mib) {
    const double rate = ratio_of(given_bytes_, read_bytes_ - gzip_->avail_in);
    const bool foretold = rate * static_cast<double>(file_bytes_) > static_cast<double>(max_trace_bytes);
    over = over || (foretold && (rate > 100 || claimed_bytes_ > max_trace_bytes));
  }
  if (!over) return;
  refuse("the trace unpacks to more than the limit of 2 GiB",
         {"trace a few steps only: torch.profiler.schedule(...), or nsys profile --duration SECONDS"});
}

std::vector<std::string> ways_to_trace() {
  return {"PyTorch: with torch.profiler.profile() as p: ...; then p.export_chrome_trace(\"trace.json\")",
          "CUDA:    nsys profile --export sqlite -o trace COMMAND...",
          "HIP:     rocprofv3 --runtime-trace --output-format rocpd -- COMMAND...",
          "OpenCL:  readbench record -- COMMAND..."};
}

}  // namespace readbench::inspect
