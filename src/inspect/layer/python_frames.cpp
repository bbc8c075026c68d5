#include "inspect/layer/python_frames.hpp"

#include <dlfcn.h>

namespace readbench::inspect {
namespace {

constexpr std::size_t most_python_frames = 100;

struct PythonApi {
  template <class Function>
  Function* find(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    whole = whole && found != nullptr;
    return reinterpret_cast<Function*>(found);
  }

  bool whole = true;
  int (*is_initialized)() = find<int()>("Py_IsInitialized");
  void* (*this_thread)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*holds_lock)() = find<int()>("PyGILState_Check");
  int (*lock)() = find<int()>("PyGILState_Ensure");
  void (*unlock)(int) = find<void(int)>("PyGILState_Release");
  void* (*interpreter_of)(void*) = find<void*(void*)>("PyThreadState_GetInterpreter");
  void* (*first_thread)(void*) = find<void*(void*)>("PyInterpreterState_ThreadHead");
  void* (*next_thread)(void*) = find<void*(void*)>("PyThreadState_Next");
  void* (*frame_of)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*outer_frame)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  void* (*encode)(void*) = find<void*(void*)>("PyUnicode_EncodeFSDefault");
  char* (*bytes_of)(void*) = find<char*(void*)>("PyBytes_AsString");
  void (*clear_error)() = find<void()>("PyErr_Clear");
  void (*retain)(void*) = find<void(void*)>("Py_IncRef");
  void (*release)(void*) = find<void(void*)>("Py_DecRef");
};

const PythonApi& python() {
  static const PythonApi api;
  return api;
}

std::string text_attribute(void* code, const char* name) {
  const auto& api = python();
  void* text = api.attribute(code, name);
  void* encoded = text != nullptr ? api.encode(text) : nullptr;
  if (encoded == nullptr) api.clear_error();
  std::string copy = encoded != nullptr ? api.bytes_of(encoded) : "?";
  api.release(encoded);
  api.release(text);
  return copy;
}

}  // namespace

bool PythonFrames::available() { return python().whole; }

PythonFrames::PythonFrames(bool caller_holds_no_lock) {
  const auto& api = python();
  void* thread = api.is_initialized() != 0 ? api.this_thread() : nullptr;
  if (thread == nullptr) return;
  const bool alone =
      api.first_thread(api.interpreter_of(thread)) == thread && api.next_thread(thread) == nullptr;
  if (!caller_holds_no_lock && !alone && api.holds_lock() == 0) return;
  lock_state_ = api.lock();
  locked_ = true;
  // A running frame keeps its code alive, so neither reference is kept.
  void* frame = api.frame_of(thread);
  while (frame != nullptr && frames_.size() < most_python_frames) {
    frames_.push_back({api.code_of(frame), api.line_of(frame)});
    api.release(frames_.back().code);
    void* outer = api.outer_frame(frame);
    api.release(frame);
    frame = outer;
  }
  api.release(frame);
}

PythonFrames::~PythonFrames() {
  if (locked_) python().unlock(lock_state_);
}

std::string PythonFrames::Frame::file() const { return text_attribute(code, "co_filename"); }

std::string PythonFrames::Frame::function() const { return text_attribute(code, "co_name"); }

void PythonFrames::Frame::keep() const { python().retain(code); }

}  // namespace readbench::inspect
