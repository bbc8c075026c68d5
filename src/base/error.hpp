// The three errors that libraries throw. Each names its cause, and carries the ways out as hints.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace readbench {

class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::vector<std::string> hints = {})
      : std::runtime_error(cause), hints_(std::move(hints)) {}

  [[nodiscard]] const std::vector<std::string>& hints() const { return hints_; }

 private:
  std::vector<std::string> hints_;
};

// Wrong on any host: a bad flag or a bad file.
struct __attribute__((visibility("default"))) UsageError : Error {
  using Error::Error;
};

// Valid, but impossible on this host.
struct __attribute__((visibility("default"))) Unavailable : Error {
  using Error::Error;
};

// A measurement went wrong: wrong bytes, a device error or a write error.
struct __attribute__((visibility("default"))) Failure : Error {
  using Error::Error;
};

}  // namespace readbench
