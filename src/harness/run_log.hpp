// A run's result files as its cases finish, with everything that config_params holds.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "harness/measure.hpp"
#include "results/json_text.hpp"
#include "results/result_files.hpp"

namespace readbench {

struct RunLabel {
  std::filesystem::path folder;
  std::optional<std::string> name;
  std::string model;
};

// Only the leading rank's writes anything.
class RunLog {
 public:
  // Claims the files, so that a bad folder or name is found before measuring. `config` starts config_params.
  RunLog(const RunLabel& label, const Json& config, const RunContext& context);
  ~RunLog();

  void keep(const Result& result);
  void skip(const std::string& name, const std::string& reason);
  void fail(const std::string& name, const std::string& reason);

  // Sets a key of config_params.
  void set(const std::string& key, const Json& value);

  // The files say whether the run came to its end.
  void save(bool complete);

  // Saves unless saving would then take a noticeable part of the run, as it would with many thousand cases.
  void checkpoint();

  [[nodiscard]] bool has_rows() const { return has_rows_; }

  // {"run": PATH, "measurement": PATH}
  [[nodiscard]] Json paths() const;

 private:
  const RunContext& context_;
  RunInfo run_;
  std::unique_ptr<Json> config_;
  std::map<std::string, std::map<std::string, std::string>> cases_;
  std::optional<ResultFiles> files_;
  Nanoseconds next_checkpoint_{};
  bool has_rows_ = false;
};

}  // namespace readbench
