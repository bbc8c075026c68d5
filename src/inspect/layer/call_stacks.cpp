#include "inspect/layer/call_stacks.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>

#include <ranges>
#include "inspect/layer/python_frames.hpp"

namespace readbench::inspect {
namespace {

using Return = CallStacks::Return;

constexpr std::size_t most_native_frames = 100;
constexpr std::size_t most_stacks_of_a_depth = 64;

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool is_on_stack(const Return& known) {
  return *known.place == known.address;
}

// The callers of the function that has `own_frame`, from the innermost.
std::vector<Return> unwind(const void* own_frame) {
  std::vector<Return> returns;
  const auto visit = [](_Unwind_Context* context, void* list) {
    auto& found = *static_cast<std::vector<Return>*>(list);
    // On x86-64, a call leaves its return address just below the caller's frame.
    found.push_back(
        {reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context)) - 1, _Unwind_GetIP(context)});
    return found.size() < most_native_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &returns);
  std::erase_if(returns, [](const Return& each) { return each.address == 0; });
  returns.erase(returns.begin(),
                std::ranges::find_if(returns, [&](const Return& each) { return each.place >= own_frame; }));
  return returns;
}

const link_map* module_at(std::uintptr_t address) {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  return module;
}

}  // namespace

CallStacks::Stacks CallStacks::current() {
  const auto native = native_stack();
  return {native.id, PythonFrames::available() ? script_stack(native.from_pyopencl) : 0};
}

// Unwinding takes longer than a small read. But a stack as deep as a known one is that one if each of its
// return addresses is in the same place, and checking those takes a load each.
CallStacks::NativeStack CallStacks::native_stack() {
  const void* depth = __builtin_frame_address(0);
  std::unique_lock lock(mutex_);
  auto& known = by_stack_pointer_[depth];
  for (const auto& [returns, stack] : known) {
    if (std::ranges::all_of(returns, is_on_stack)) return stack;
  }
  lock.unlock();
  auto returns = unwind(depth);
  const auto stack = log_native_stack(returns);
  if (returns.empty() || !std::ranges::all_of(returns, is_on_stack)) return stack;
  lock.lock();
  if (known.size() == most_stacks_of_a_depth) known.erase(known.begin());
  known.push_back({std::move(returns), stack});
  return stack;
}

CallStacks::NativeStack CallStacks::log_native_stack(const std::vector<Return>& returns) {
  NativeStack stack;
  for (const auto& each : std::views::reverse(returns)) {
    const auto call = each.address - 1;
    stack.id = frame(stack.id, call, 0, [&] {
      const link_map* module = module_at(call);
      if (module == nullptr) return LoggedFrame{};  // generated code
      const bool in_executable = *module->l_name == '\0';
      const char* name = in_executable ? "/proc/self/exe" : module->l_name;
      struct stat file{};
      stat(name, &file);
      std::error_code gone;
      const auto path = std::filesystem::canonical(name, gone);
      return LoggedFrame{.file = log_.text(gone ? name : path.c_str()),
                         .in_executable = in_executable,
                         .position = call - module->l_addr,
                         .modified = modification_stamp(file)};
    });
  }
  stack.from_pyopencl =
      PythonFrames::available() && std::ranges::any_of(returns, [](const Return& each) {
        const link_map* module = module_at(each.address - 1);
        return module != nullptr &&
               std::string_view(module->l_name).find("/pyopencl/_cl.") != std::string_view::npos;
      });
  return stack;
}

EntryId CallStacks::script_stack(bool from_pyopencl) {
  const PythonFrames python(from_pyopencl);
  EntryId id = 0;
  for (const auto& each : std::views::reverse(python.frames())) {
    id = frame(id, reinterpret_cast<std::uintptr_t>(each.code), each.line, [&] {
      each.keep();
      return LoggedFrame{.file = log_.text(each.file()),
                         .function = log_.text(each.function()),
                         .position = static_cast<std::uint64_t>(each.line)};
    });
  }
  return id;
}

// Stacks share their outer frames.
template <class Describe>
EntryId CallStacks::frame(EntryId outer, std::uintptr_t address, int line, Describe describe) {
  std::unique_lock lock(mutex_);
  if (const auto known = frames_.find({outer, address, line}); known != frames_.end()) return known->second;
  lock.unlock();
  LoggedFrame described = describe();
  described.outer = outer;
  const auto id = log_.add({.kind = EntryKind::frame, .frame = described}).id;
  lock.lock();
  return frames_[{outer, address, line}] = id;
}

}  // namespace readbench::inspect
