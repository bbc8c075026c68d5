#include "inspect/user_frames.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <numeric>
#include <set>
#include <string_view>

#include "inspect/layer/log_format.hpp"

namespace readbench::inspect {
namespace {

namespace fs = std::filesystem;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool has_folder(const fs::path& file, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      file, [&](const fs::path& part) { return std::ranges::count(names, part.native()) != 0; });
}

// By a package manager, or by the vendor of a toolkit.
bool is_installed(const fs::path& file) {
  if (starts_with_any(file.native(), {"/lib/", "/lib64/", "/usr/lib", "/usr/include/", "/usr/local/lib",
                                      "/usr/local/include/", "/usr/local/cuda", "/opt/rocm", "/opt/intel/",
                                      "/nix/store/", "<frozen "}) ||
      has_folder(file, {"site-packages", "dist-packages"}))
    return true;
  // Anaconda keeps a folder of this name in each environment, and Python's own library has os.py at its top.
  std::error_code ignored;
  for (auto folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "conda-meta", ignored) || fs::exists(folder / "os.py", ignored)) return true;
  }
  return false;
}

bool is_binding_file(const fs::path& file) {
  return starts_with_any(file.filename().native(), {"opencl_layer.so", "libOpenCL", "<pyopencl"}) ||
         (has_folder(file, {"pyopencl"}) && is_installed(file));
}

bool is_interpreter(const fs::path& file) {
  return starts_with_any(file.filename().native(), {"python3", "libpython3"});
}

std::string location_of(const fs::path& file, int line) {
  if (file.empty()) return "";
  std::error_code ignored;
  const auto from_here = file.lexically_relative(fs::current_path(ignored));
  return fmt::format("{}:{}", (from_here.empty() || *from_here.begin() == ".." ? file : from_here).native(),
                     line);
}

// Adds to the names of the stacks in `group`, which agree on their frames before `depth`.
// NOLINTNEXTLINE(misc-no-recursion): as deep as a recorded stack.
void tell_apart(std::span<const UserStack* const> stacks, const std::vector<std::size_t>& group,
                std::size_t depth, std::vector<std::string>& names) {
  if (group.size() < 2) return;
  std::map<UserFrame, std::vector<std::size_t>> by_frame;
  std::vector<std::size_t> ended;
  for (const auto index : group) {
    const auto& frames = stacks[index]->frames;
    (depth < frames.size() ? by_frame[frames[depth]] : ended).push_back(index);
  }
  for (const auto index : ended) {
    if (ended.size() > 1 && !stacks[index]->library_function.empty())
      names[index] += ", through " + stacks[index]->library_function;
  }
  std::map<std::string_view, int> lines_of_function;
  for (const auto& each : by_frame) ++lines_of_function[each.first.function];
  for (const auto& [frame, members] : by_frame) {
    if (depth > 0 && members.size() < group.size()) {
      auto from = ", from " + frame.function;
      if (lines_of_function[frame.function] > 1)
        from += " at " + fs::path(frame.location).filename().string();
      for (const auto index : members) names[index] += from;
    }
    tell_apart(stacks, members, depth + 1, names);
  }
}

}  // namespace

const UserFrames::OwnedFrames& UserFrames::frames_of(const NativeFrame& frame) {
  const auto [known, is_new] = known_.try_emplace(frame);
  auto& frames = known->second;
  if (!is_new || frame.file.empty() || is_binding_file(frame.file)) return frames;
  const bool installed = !frame.in_executable && is_installed(frame.file);
  std::vector<SourcePlace> places(1);
  // A file that has been built again since would give wrong lines.
  if (struct stat now{}; stat(frame.file.c_str(), &now) == 0 && modification_stamp(now) == frame.modified) {
    auto& symbols = symbols_[frame.file];
    if (!symbols) symbols = std::make_unique<Symbols>(frame.file);
    places = installed ? std::vector<SourcePlace>{{symbols->symbol_at(frame.address)}}
                       : symbols->places_at(frame.address);
  }
  for (const auto& [symbol, file, line] : places) {
    auto owner = installed || is_installed(file) ? Owner::library : Owner::user;
    // The namespaces cl, boost::compute and std, and the start of a program.
    if (starts_with_any(symbol, {"_ZN2cl", "_ZNK2cl", "_ZN5boost7compute", "_ZNK5boost7compute", "_ZSt",
                                 "_ZNSt", "_ZNKSt"}) ||
        symbol == "_start")
      owner = Owner::binding;
    frames.emplace_back(
        owner, UserFrame{symbol.empty() ? fmt::format("{}+{:#x}", fs::path(frame.file).filename().native(),
                                                      frame.address)
                                        : function_name(symbol),
                         location_of(file, line)});
  }
  return frames;
}

UserStack UserFrames::find(std::span<const NativeFrame> native, std::span<const ScriptFrame> script) {
  OwnedFrames all;
  for (const auto& frame : native) {
    if (is_interpreter(frame.file)) break;  // the script's frames stand for the rest
    const auto& frames = frames_of(frame);
    all.insert(all.end(), frames.begin(), frames.end());
  }
  for (const auto& [file, function, line] : script) {
    if (!is_binding_file(file))
      all.emplace_back(is_installed(file) ? Owner::library : Owner::user,
                       UserFrame{function, location_of(file, line)});
  }
  std::erase_if(all, [](const auto& each) { return each.first == Owner::binding; });
  if (all.empty()) return {{UserFrame{}}};

  // Beside code with lines, code without is most likely a library that was linked in.
  const bool has_lines = std::ranges::any_of(
      all, [](const auto& each) { return each.first == Owner::user && !each.second.location.empty(); });
  UserStack stack;
  std::set<UserFrame> seen;  // a recursion's depth makes no new site
  for (const auto& [owner, frame] : all) {
    if (owner == Owner::user && has_lines == !frame.location.empty() && seen.insert(frame).second)
      stack.frames.push_back(frame);
  }
  if (stack.frames.empty()) return {{{all.front().second.function}}};
  if (stack.frames.front() != all.front().second) stack.library_function = all.front().second.function;
  return stack;
}

std::vector<std::string> names_of_stacks(std::span<const UserStack* const> stacks) {
  std::vector<std::string> names;
  names.reserve(stacks.size());
  for (const auto* stack : stacks) names.push_back(stack->frames.front().function);
  std::vector<std::size_t> all(stacks.size());
  std::iota(all.begin(), all.end(), 0);
  tell_apart(stacks, all, 0, names);
  return names;
}

}  // namespace readbench::inspect
