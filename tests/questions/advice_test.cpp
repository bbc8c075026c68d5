// Follows the advice of `diagnose` as a user would, through the flags that it prints, on a scripted clock.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "cli/question_options.hpp"
#include "dispatch/soft_device.hpp"
#include "questions/diagnose/diagnose.hpp"
#include "questions/scripted_arms.hpp"
#include "scenario/workload_name.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

// A host whose costs a seed chooses. A case's time follows from the case alone.
class ScriptedHost {
 public:
  explicit ScriptedHost(std::uint64_t seed) : seed_(seed) {}

  [[nodiscard]] Answer diagnose(const std::string& flags) const {
    Arguments arguments;
    const auto words = split(flags, ' ');
    for (std::size_t i = 0; i + 1 < words.size(); i += 2) arguments.values[words[i]] = {words[i + 1]};
    const Question question = question_input(arguments, Measures::program)
                                  .on(axis::device.parse(arguments.text("--device").value_or("soft")));
    const DeviceInfo device = question.scenario.device.soft() ? SoftDevice::description() : scripted_gpu();
    const auto measure = [&](const std::vector<Case>& cases, double /*portion*/) {
      std::vector<Arm> arms;
      for (const auto& measured : cases) {
        Arm& arm = arms.emplace_back(arm_of(measured, question.scenario.share));
        arm.speedup = paired_speedup(arms.front().seconds, arm.seconds);
      }
      return arms;
    };
    const auto why_not = [&](const Case& measured) { return measured.benchmark->why_not(measured, device); };
    const DiagnosePlan plan = plan_diagnose(question, {why_not, measure});
    return answer_of(find_bottleneck({question}, plan, measure(plan.cases(), 1), {.device = device}));
  }

 private:
  // From 0.2 to 5, and the same whenever it is asked for.
  [[nodiscard]] double factor(const std::string& of) const {
    return std::pow(
        5, static_cast<double>(std::hash<std::string>{}(of + std::to_string(seed_)) % 201) / 100 - 1);
  }

  [[nodiscard]] Arm arm_of(const Case& measured, const DeviceShare& given) const {
    const Workload workload = measured[axis::workload];
    const Strategy strategy = measured[axis::strategy];
    const StripPass strip = measured[axis::strip];
    const bool packs = strategy == Strategy::device_packed || strategy == Strategy::pitched;
    const auto bytes =
        static_cast<double>(packs ? workload.total_useful_bytes() : workload.total_moved_bytes());
    const auto commands =
        static_cast<double>(packs || measured[axis::mode] == Mode::gather ? 1 : workload.total_commands());
    const bool has_pass =
        is_ttnn_call(strip) || (strategy == Strategy::strip_after && workload.order == Order::tile);
    const double pass = has_pass ? 2e-10 * bytes * factor(strip_pass_names(strip)) : 0;
    const double buffers =
        1e-10 * bytes *
        factor(dest_names(measured[axis::dest]) + host_memory_names(measured[axis::host_memory]));
    const double read =
        1e-10 * bytes * factor(measured[axis::kernel] + strategy_names(strategy)) +
        (measured[axis::mode] == Mode::gather ? 4e-10 * bytes * factor("a gather kernel") : 0) +
        1e-6 * commands * factor(mode_names(measured[axis::mode]));
    DeviceShare share = given;
    if (const auto link = workload.total_link_rate(strategy == Strategy::direct); link && !share.link_rate)
      share.link_rate = link->bytes_a_second;
    Arm arm = scripted_arm(
        measured, buffers + read + pass,
        {{"destination_time(s)", buffers},
         {"strip_time(s)", pass},
         {"moved_bytes", bytes},
         {"device_share(s)", measured[axis::device].soft() ? share.seconds(bytes, commands) : 0}},
        0);
    // Samples without noise need few rounds.
    arm.seconds = {arm.time()};
    return arm;
  }

  std::uint64_t seed_;
};

std::string random_flags(std::mt19937_64& random) {
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  switch (random() % 7) {
    case 0: return flags_of(random_workload(random)) + one_of({"", " --link-rate 2GB/s", " --dest zeroed"});
    case 1:
      return "--preset " + presets()[random() % presets().size()].name + one_of({"", " --command-cost 2us"});
    case 2:
    case 3:
    case 4:
      return one_of(
                 {"--blocks 300 --block-bytes 4096", "--shape 512x750 --dtype f32 --pitch 4096 --reads 512",
                  "--shape 1620x1920 --dtype u8 --pitch 2048", "--shape 64x50000 --layout dense --to f32"}) +
             one_of({" --device cuda:0", " --device cuda:0 --host-memory pinned", ""});
    default:
      return fmt::format(
          "--shape {} --dtype {} --shard {} --card {} --strip {}{}",
          one_of({"1048576x3", "32x128256", "84x8400", "337920x1", "4x1x1000x1000", "65537x1"}),
          one_of({"bf16", "bf16 --to f32", "bf16 --layout row", "bfloat8_b", "f32"}),
          one_of({"interleaved", "height"}), one_of({"wormhole", "blackhole --memory l1"}),
          one_of({"ttnn", "ttnn", "plain", "library"}),
          one_of({"", "", " --mesh 1x2", " --mesh 1x4 --mesh-dims none,none"}));
  }
}

Json arm_named(const Answer& answer, const Json& name) {
  const Json& arms = answer.json["arms"];
  return *std::ranges::find_if(arms, [&](const Json& arm) { return arm["name"] == name; });
}

void expect_short_and_plain(const Answer& answer) {
  const auto lines = split(text_of(answer), '\n');
  EXPECT_LE(lines.size(), short_answer_lines) << text_of(answer);
  for (const auto& line : lines) EXPECT_LE(line.size(), screen_width) << line;
  EXPECT_THAT(text_of(answer), testing::Not(testing::ContainsRegex("\\b(arms?|soft|ring|baseline)\\b")));
}

TEST(Advice, LeadsToTheTimeThatItPromisesAndNeverRepeats) {
  std::set<std::string> ever_advised;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const ScriptedHost host(seed);
    const std::string flags = random_flags(random);
    SCOPED_TRACE(flags);
    std::set<std::string> made;
    for (Answer answer = host.diagnose(flags);;) {
      expect_short_and_plain(answer);
      const Json& arms = answer.json["arms"];
      for (const auto& arm : arms) EXPECT_LE(arms.back()["frame_s"], arm["frame_s"]) << arm["name"];
      const Json fix = answer.json["verdict"]["fix"];
      if (fix.is_null()) break;
      ASSERT_TRUE(made.insert(fix.get<std::string>()).second) << fix;
      ever_advised.insert(fix.get<std::string>());

      const Json promise = arm_named(answer, fix);
      answer = host.diagnose(promise["flags"]);
      ASSERT_NEAR(answer.json["arms"][0]["frame_s"].get<double>() / promise["frame_s"].get<double>(), 1, 1e-9)
          << promise["flags"];
      for (const auto& arm : answer.json["arms"]) EXPECT_NE(arm["name"], fix) << promise["flags"];
    }
  }
  for (const Fix& fix : all_fixes()) {
    if (fix.change != nullptr) {
      EXPECT_THAT(ever_advised, testing::Contains(fix.name));
    }
  }
}

}  // namespace
}  // namespace readbench
