// Logs the stack of each call, as addresses within files. `record` names them once the program has ended.
// Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "inspect/layer/log_writer.hpp"

namespace readbench::inspect {

class CallStacks {
 public:
  explicit CallStacks(LogWriter& log) : log_(log) {}

  struct Stacks {
    EntryId native = 0;
    EntryId script = 0;
  };
  Stacks current();

  struct Return {
    const std::uintptr_t* place = nullptr;  // where on the stack the address should be
    std::uintptr_t address = 0;
  };

 private:
  struct NativeStack {
    EntryId id = 0;
    bool from_pyopencl = false;
  };

  struct KnownStack {
    std::vector<Return> returns;
    NativeStack stack;
  };

  [[gnu::noinline]] NativeStack native_stack();
  NativeStack log_native_stack(const std::vector<Return>& returns);
  EntryId script_stack(bool from_pyopencl);

  template <class Describe>
  EntryId frame(EntryId outer, std::uintptr_t address, int line, Describe describe);

  LogWriter& log_;
  std::mutex mutex_;  // never held across a call into the dynamic loader or Python, which have locks too
  std::unordered_map<const void*, std::vector<KnownStack>> by_stack_pointer_;
  std::map<std::tuple<EntryId, std::uintptr_t, int>, EntryId> frames_;
};

}  // namespace readbench::inspect
