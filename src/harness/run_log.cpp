#include "harness/run_log.hpp"

#include <nlohmann/json.hpp>

#include "host/facts.hpp"
#include "hugepage/pool.hpp"

namespace readbench {
namespace {

Json host_json(const RunContext& context) {
  const HostFacts host = host_facts();
  Json json{{"name", host.name},
            {"cpu_model", host.cpu_model},
            {"architecture", host.architecture},
            {"kernel", host.kernel},
            {"libc", host.libc},
            {"clock_source", host.clock_source},
            {"virtual_machine", host.virtual_machine},
            {"transparent_huge_pages", transparent_mode()},
            {"allowed_cpus", context.launch_cpus()},
            {"nodes", context.topology().nodes.size()},
            {"ranks", context.ranks().size()}};
  if (const auto governor = cpu_governor(context.topology().cpus.front().id)) json["governor"] = *governor;
  for (const auto& [bytes, mode] : TransparentPages().smaller_sizes())
    json["smaller_transparent_pages"][std::to_string(bytes)] = mode;
  return json;
}

}  // namespace

RunLog::RunLog(const RunLabel& label, const Json& config, const RunContext& context)
    : context_(context),
      run_{.start = timestamp_now(), .model = label.model},
      config_(std::make_unique<Json>(config)) {
  run_.end = run_.start;
  set("host", host_json(context));
  set("complete", false);
  set("cases", Json::object());
  run_.config_params = json_line(*config_);
  if (context.ranks().leads()) files_.emplace(label.folder, label.name, run_);
}

RunLog::~RunLog() = default;

void RunLog::keep(const Result& result) {
  if (files_) files_->add(result.record);
  has_rows_ = true;
  auto& facts = cases_[result.record.step];
  for (const auto& [name, value] : result.facts) facts[name] = value;
  if (!result.placement_faults.empty()) facts["placement_faults"] = join(result.placement_faults, "; ");
}

void RunLog::skip(const std::string& name, const std::string& reason) { cases_[name]["skipped"] = reason; }
void RunLog::fail(const std::string& name, const std::string& reason) { cases_[name]["failed"] = reason; }
void RunLog::set(const std::string& key, const Json& value) { (*config_)[key] = value; }

void RunLog::save(bool complete) {
  if (!files_) return;
  const auto start = steady_now();
  set("complete", complete);
  set("busy_host", context_.busy_host());
  set("warnings", context_.warnings());
  // An ordered object searches all of its keys at each insertion, which is too slow for many cases.
  Json::object_t cases;
  for (const auto& [name, facts] : cases_) cases.emplace_back(name, facts);
  set("cases", cases);
  run_.end = timestamp_now();
  run_.config_params = json_line(*config_);
  files_->save(run_);
  const auto end = steady_now();
  constexpr std::chrono::milliseconds unnoticed{50};
  constexpr int pause_in_saves = 20;
  next_checkpoint_ = end - start > unnoticed ? end + pause_in_saves * (end - start) : end;
}

void RunLog::checkpoint() {
  if (steady_now() >= next_checkpoint_) save(false);
}

Json RunLog::paths() const {
  if (!files_) return nullptr;
  return {{"run", files_->run_path().string()}, {"measurement", files_->measurement_path().string()}};
}

}  // namespace readbench
