// The frames of the Python interpreter that this process may be. Its functions are found by name, so
// the layer needs neither its headers nor its library.
#pragma once

#include <string>
#include <vector>

namespace readbench::inspect {

// It holds the interpreter's lock while it lives.
class PythonFrames {
 public:
  // Whether the process has an interpreter, of version 3.9 or later.
  static bool available();

  // Waiting for the interpreter's lock deadlocks if our caller holds a lock that the other thread wants. So
  // where there is another thread and the caller is not known to hold none, no frames are given.
  explicit PythonFrames(bool caller_holds_no_lock);
  ~PythonFrames();
  PythonFrames(const PythonFrames&) = delete;
  PythonFrames& operator=(const PythonFrames&) = delete;

  struct Frame {
    void* code = nullptr;
    int line = 0;

    [[nodiscard]] std::string file() const;
    [[nodiscard]] std::string function() const;

    // Keeps the code alive for good, so that its address never comes to mean other code.
    void keep() const;
  };

  // This thread's, from the innermost.
  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  bool locked_ = false;
  int lock_state_ = 0;
  std::vector<Frame> frames_;
};

}  // namespace readbench::inspect
