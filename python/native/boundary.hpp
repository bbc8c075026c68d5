// The package calls a plain C interface through ctypes, so one build serves every version of Python, and the
// GIL is released and taken back outside any C++ frame. readbench/_native.py declares the other side.
#pragma once

#include <exception>
#include <new>
#include <stdexcept>
#include <string>

#include "base/error.hpp"

#define READBENCH_EXPORT extern "C" __attribute__((visibility("default")))

namespace readbench::python {

enum class Status { done, bad_argument, no_memory, system_error };

// What the calling thread's last call has to say: the cause of its failure, or its result.
inline thread_local std::string last_text;

template <class Call>
Status guarded(Call call) {
  try {
    call();
    return Status::done;
  } catch (const std::invalid_argument& error) {
    last_text = error.what();
    return Status::bad_argument;
  } catch (const std::bad_alloc&) {
    last_text = "out of memory";
    return Status::no_memory;
  } catch (const Error& error) {
    last_text = error.what();
    for (const auto& hint : error.hints()) last_text += "; " + hint;
  } catch (const std::exception& error) {
    last_text = error.what();
  }
  return Status::system_error;
}

}  // namespace readbench::python
