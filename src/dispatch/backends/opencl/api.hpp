// OpenCL 1.2, which every runtime has: its handles, its errors, and the devices of all its platforms.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "dispatch/device.hpp"

namespace readbench::opencl {

template <auto Release>
struct Releaser {
  template <class Object>
  void operator()(Object* object) const {
    Release(object);
  }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

// The device that --device opencl:N names.
class Target {
 public:
  explicit Target(std::size_t index);

  void check(cl_int status, const char* call) const {
    if (status != CL_SUCCESS) [[unlikely]] {
      fail(status, call);
    }
  }

  // For the calls that return an object, and their status in a last argument.
  template <class Function, class... Arguments>
  auto create(const char* call, Function function, Arguments... arguments) const {
    cl_int status = CL_SUCCESS;
    const auto object = function(arguments..., &status);
    check(status, call);
    return object;
  }

  [[nodiscard]] DeviceInfo describe() const;

  std::string name;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;

 private:
  [[noreturn]] void fail(cl_int status, const char* call) const;
};

// The text that one of the clGet...Info calls gives for `arguments`.
template <class Query, class... Arguments>
std::string query_text(const Target& target, const char* call, Query query, Arguments... arguments) {
  std::size_t size = 0;
  target.check(query(arguments..., 0, nullptr, &size), call);
  std::string text(size + 1, '\0');
  target.check(query(arguments..., size, text.data(), nullptr), call);
  return std::string(trim(text.c_str()));
}

}  // namespace readbench::opencl
