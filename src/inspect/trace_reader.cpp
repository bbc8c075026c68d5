#include "inspect/trace_reader.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "inspect/formats.hpp"
#include "inspect/trace_site.hpp"

namespace readbench::inspect {
namespace {

enum class Format { chrome, database, nsight_report, other };

Format format_of(std::string_view start) {
  if (start.starts_with("SQLite format 3")) return Format::database;
  if (start.starts_with("NVIDIA Tegra Profiler Report")) return Format::nsight_report;
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const auto text = trim(start);
  return text.starts_with('{') || text.starts_with('[') ? Format::chrome : Format::other;
}

[[noreturn]] void refuse_other_kind(const TraceBytes& bytes) {
  const auto start = lower(bytes.piece().substr(0, 4096));
  const auto has = [&](std::string_view part) { return start.find(part) != std::string::npos; };
  if (trim(start).empty()) bytes.refuse("the file is empty", ways_to_trace());
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    bytes.refuse("the file is UTF-16, which no profiler writes",
                 {"give the profiler's own file, or convert this one: iconv -f UTF-16 -t UTF-8"});
  }
  if (start.starts_with("pk\x03\x04") || has("ustar"))
    bytes.refuse("this is an archive", {"unpack it, and give the trace of one process"});
  if (has("correlation_id") && has("start_timestamp")) {
    bytes.refuse("this is rocprofv3's CSV, which lacks the copies' sizes",
                 {"give its database: rocprofv3 --runtime-trace --output-format rocpd -- COMMAND..."});
  }
  if (has("(ns)") || has("(mb)")) {
    bytes.refuse("this is a CSV report of Nsight Systems, which rounds small copies to zero",
                 {"give its database: nsys export --type sqlite REPORT.nsys-rep"});
  }
  bytes.refuse("this is neither a JSON trace nor a profiler's SQLite database", ways_to_trace());
}

Timeline read_database(TraceBytes& bytes) {
  Database database(bytes);
  if (is_nsight_database(database)) return read_nsight_database(database);
  if (is_rocpd_database(database)) return read_rocpd_database(database);
  bytes.refuse("this database is no export of Nsight Systems or rocprofv3", ways_to_trace());
}

Timeline read_any_format(const std::string& name, std::istream& file) {
  TraceBytes bytes(name, file);
  const auto format = format_of(bytes.piece());
  if (format == Format::chrome) return read_chrome_trace(bytes);
  if (format == Format::database) return read_database(bytes);
  if (format == Format::nsight_report || name.ends_with(".nsys-rep") || name.ends_with(".qdrep")) {
    bytes.refuse("this is a report in Nsight Systems' own format, which only nsys can read",
                 {"export it, and give the .sqlite file: nsys export --type sqlite " + printable(name)});
  }
  refuse_other_kind(bytes);
}

}  // namespace

Timeline read_trace(const std::filesystem::path& file) {
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
    throw UsageError(printable(file.string()) + " is a folder",
                     {"give one trace; PyTorch writes one for each rank"});
  }
  protect_input(file);
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw UsageError(printable(file.string()) + ": cannot read it: " + std::strerror(errno),
                     {"check the path and its permissions"});
  }
  return read_any_format(file.string(), stream);
}

Timeline read_understood_trace(const std::filesystem::path& file) {
  auto timeline = read_trace(file);
  const auto name = printable(file.string());
  if (!timeline.used_a_device()) {
    throw UsageError(
        name + ": it shows no work on a device, or comes from a tracer that readbench does not know",
        ways_to_trace());
  }
  if (timeline.readbacks.empty() && !timeline.unread.empty())
    throw UsageError(name + ": cannot tell whether the program reads back, since " + timeline.unread,
                     ways_to_trace());
  return timeline;
}

Timeline parse_trace(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  return read_any_format("trace", stream);
}

bool is_trace(const std::filesystem::path& file) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
  std::string start(4096, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start.starts_with(gzip_magic) || format_of(start) != Format::other ||
         file.extension() == ".nsys-rep";
}

}  // namespace readbench::inspect
