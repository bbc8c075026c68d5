// Whole files in and out. A reader never sees half of a file that we write, and no output replaces an input.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace readbench {

// The text of a file under /proc or /sys without its outer blanks, or nothing if it cannot be read.
std::optional<std::string> read_system_file(const std::filesystem::path& path);

// The whole number at the start of such a file.
std::optional<std::size_t> read_system_number(const std::filesystem::path& path);

// The whole number on the line of `text` that starts with `key`, as in /proc/meminfo; in bytes if it says kB.
std::optional<std::size_t> keyed_number(std::string_view text, std::string_view key);

// A device, a pipe, or a name for an open descriptor such as /dev/stdout, wherever that leads.
bool is_stream(const std::filesystem::path& path);

// Says that this command reads `path`, so that nothing of ours replaces it, under any name or link. Throws
// UsageError if require_writable has been told of it.
void protect_input(const std::filesystem::path& path);

// Replaces `path` by renaming a finished file with its permissions over it, or appends to a stream. It leaves
// the old file on an error, and throws UsageError for an input and Failure otherwise, as for a read-only
// file.
void replace_file(const std::filesystem::path& path, std::string_view content);

// The same, but returns false and changes nothing where `path` exists.
bool create_file(const std::filesystem::path& path, std::string_view content);

// Throws UsageError unless replace_file could write `path`. Call it before the work that fills the file.
void require_writable(const std::filesystem::path& path);

// The folder that holds the plug-ins of the running program.
std::filesystem::path plugin_folder();

}  // namespace readbench
