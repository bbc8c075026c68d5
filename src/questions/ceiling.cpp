// How fast can this host copy out of a hugepage, and how far is my figure from that?
#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "host/facts.hpp"
#include "questions/ceiling_conditions.hpp"
#include "questions/observed.hpp"
#include "questions/wording.hpp"

namespace readbench {
namespace {

std::vector<Case> kernel_cases(const Question& question, const Case& reference, Ranks& ranks) {
  std::vector<Case> cases{reference.as("memcpy"), reference.as("control")};
  const auto add = [&](const std::string& kernel) {
    if (std::ranges::count(cases, kernel, &Case::arm) == 0)
      cases.push_back(reference.with(axis::kernel, kernel).as(kernel));
  };
  add("auto");
  add("library");
  add(question.choices[axis::kernel]);
  for (const auto& kernel : all_kernels()) {
    if (kernel.role == Role::copy && ranks.least(isa_usable(kernel.isa) ? 1 : 0) != 0)
      add(std::string(kernel.name));
  }
  cases.push_back(question.case_of(hugepage_read()).with(axis::bytes, reference[axis::bytes]).as("read"));
  cases.push_back(question.case_of(hugepage_write()).with(axis::bytes, reference[axis::bytes]).as("write"));
  return cases;
}

std::string kernel_lines(const std::vector<Arm>& arms) {
  std::vector<const Arm*> order;
  for (const auto& arm : arms) order.push_back(&arm);
  std::ranges::stable_sort(order, {}, &Arm::time);
  std::vector<TableRow> rows{{"kernel", "time", "GB/s", "speedup", "95% interval"}};
  for (const Arm* arm : order) {
    const bool one_way = arm->measured.benchmark != &hugepage_copy();
    const auto label = one_way                 ? arm->name() + " only"
                       : arm->name() == "auto" ? "auto = " + arm->fact("kernel")
                                               : arm->name();
    rows.push_back({label, format_seconds(arm->time()), format_figure(arm->rate() / 1e9),
                    speedup_text(arm->speedup.value), interval_text(arm->speedup),
                    format_bar(order.front()->time() / arm->time(), 28)});
  }
  return format_table(rows, "lrrrrl");
}

// The parts of the answer after the kernels. Each adds its rows, its table and its JSON.
class Survey {
 public:
  Survey(const Question& question, Inquiry& inquiry, const Case& reference, Answer& answer,
         std::vector<Arm>& all_arms)
      : question_(question), inquiry_(inquiry), reference_(reference), answer_(answer), all_arms_(all_arms) {}

  // `library` stands for a tuned kernel here: its rule is fixed, so the cases keep their names from run to
  // run.
  void conditions(double share) {
    const auto conditions = conditions_for(reference_, question_, inquiry_);
    std::vector<Case> cases;
    for (const auto& condition : conditions) {
      for (const std::string kernel : {"memcpy", "library"}) {
        cases.push_back(condition.measured.with(axis::kernel, kernel).as(condition.name + "-" + kernel));
      }
    }
    const auto arms = measure_part(cases, share, "conditions");
    std::vector<TableRow> rows{
        {"condition", "memcpy GB/s", "speedup", "95% interval", "library GB/s", "page faults"}};
    for (std::size_t i = 0; i < arms.size(); i += 2) {
      rows.push_back({conditions[i / 2].meaning, format_figure(arms[i].rate() / 1e9),
                      speedup_text(arms[i].speedup.value), interval_text(arms[i].speedup),
                      format_figure(arms[i + 1].rate() / 1e9), format_count(arms[i].count("page_faults"))});
      const auto& observed = question_.observed;
      if (observed && reproduces(arms[i].time(), observed->seconds(reference_[axis::bytes]))) {
        reproducing.push_back(fmt::format("{} ({})",
                                          i == 0 ? "no special condition" : conditions[i / 2].meaning,
                                          format_rate(arms[i].rate())));
        answer_.json["verdict"]["reproduced_by"].push_back(conditions[i / 2].name);
      }
    }
    if (!arms.empty()) answer_.text += "\n" + format_table(rows, "lrrrrr");
  }

  void numa(const std::vector<std::vector<Case>>& groups, double share) {
    std::vector<TableRow> rows{
        {"CPU", "source node", "destination node", "library GB/s", "speedup", "95% interval"}};
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (const auto& arm : measure_part(groups[i], ratio_of(share, groups.size() - i), "numa")) {
        const auto id = [&](const auto& axis) { return axis.format(arm.measured[axis]); };
        rows.push_back({id(axis::cpu), id(axis::source_node), id(axis::dest_node),
                        format_figure(arm.rate() / 1e9), speedup_text(arm.speedup.value),
                        interval_text(arm.speedup)});
      }
    }
    if (rows.size() > 1) answer_.text += "\n" + format_table(rows, "rrrrrr");
  }

  void link() {
    std::vector<Case> cases;
    for (const auto direction : {Direction::to_host, Direction::to_device}) {
      for (const auto memory : {HostMemory::pinned, HostMemory::registered, HostMemory::pageable}) {
        cases.push_back(question_.case_of(dispatch_link())
                            .with(axis::bytes, reference_[axis::bytes])
                            .with(axis::direction, direction)
                            .with(axis::host_memory, memory)
                            .as("link-" + direction_names(direction) + "-" + host_memory_names(memory)));
      }
    }
    const auto arms = measure_part(cases, 1, "link");
    if (arms.empty()) return;
    const DeviceInfo& device = inquiry_.device();
    const auto rated = rated_pcie_link(device.bus_address);
    std::vector<TableRow> rows{{"direction", "host memory", "time", "GB/s", rated ? "of rated" : ""}};
    for (const auto& arm : arms) {
      rows.push_back({direction_names(arm.measured[axis::direction]),
                      host_memory_names(arm.measured[axis::host_memory]), format_seconds(arm.time()),
                      format_figure(arm.rate() / 1e9),
                      rated ? percent_text(arm.rate() / rated->bytes_a_second) : ""});
    }
    Json& verdict = answer_.json["verdict"];
    verdict["link_to_host_gbps"] = std::max({arms[0].rate(), arms[1].rate(), arms[2].rate()}) / 1e9;
    verdict["link_to_device_gbps"] = std::max({arms[3].rate(), arms[4].rate(), arms[5].rate()}) / 1e9;
    if (rated) verdict["link_rated_gbps"] = rated->bytes_a_second / 1e9;
    answer_.text += fmt::format("\nThe link of {}, {}: {}\n", device.name, device.model,
                                rated ? fmt::format("PCIe {}, rated {}", rated->description,
                                                    format_rate(rated->bytes_a_second))
                                      : "no rated speed in sysfs") +
                    format_table(rows, "llrrr") + device_time_lines(arms.front(), device);
  }

  std::vector<std::string> reproducing;

 private:
  // These parts need several times the first one's memory, and its answer is worth having without them.
  std::vector<Arm> measure_part(const std::vector<Case>& cases, double share, const std::string& part) {
    try {
      auto arms = inquiry_.compare(cases, share);
      inquiry_.keep(arms);
      for (const auto& arm : arms) answer_.json[part].push_back(arm_json(arm));
      all_arms_.insert(all_arms_.end(), arms.begin(), arms.end());
      return arms;
    } catch (const Unavailable& lack) {
      if (inquiry_.lab().ranks().size() > 1 || part == "link") throw;
      inquiry_.skip(cases.front().as(part), lack.what());
      return {};
    }
  }

  const Question& question_;
  Inquiry& inquiry_;
  const Case& reference_;
  Answer& answer_;
  std::vector<Arm>& all_arms_;
};

std::string ceiling_sentence(const Arm& best, const std::string& kernel) {
  const auto total = best.record.find("total(GB/s)");
  return fmt::format("Ceiling: {} on one core, with {}, which is {} memcpy.{}", format_rate(best.rate()),
                     kernel, speedup_text(best.speedup.value),
                     total ? fmt::format(" That is for each of {} at once, and {} in all.",
                                         counted(best.count("ranks"), "rank"), format_rate(*total * 1e9))
                           : "");
}

}  // namespace

Answer ceiling(const Question& question, Lab& lab, RunLog& log) {
  Inquiry inquiry(question, lab, log, 13);
  const std::size_t bytes = question.bytes.value_or(question.workload.geometry().padded_bytes);
  const Case reference =
      question.case_of(hugepage_copy()).with(axis::bytes, bytes).with(axis::kernel, "memcpy");
  for (const auto threads : question.threads) static_cast<void>(lab.plan_for(reference).cpus_for(threads));
  const bool real = inquiry.device().real;
  if (const auto reason = real ? lab.why_not(question.case_of(dispatch_link())) : std::nullopt)
    throw Unavailable(*reason);

  const auto arms = inquiry.compare(kernel_cases(question, reference, lab.ranks()), question.conditions ? 0.65
                                                                                    : real              ? 0.8
                                                                                                        : 1);
  inquiry.keep(arms);
  const Arm* best = &arms.front();
  for (const auto& arm : arms) {
    if (arm.measured.benchmark == &hugepage_copy() && arm.name() != "control" && arm.time() < best->time())
      best = &arm;
  }
  const Arm& read = *find_arm(arms, "read");
  const Arm& write = *find_arm(arms, "write");

  Answer answer{.summary = ceiling_sentence(*best, best->fact("kernel")), .json = inquiry.answer_json(arms)};
  answer.json["verdict"] = {{"ceiling_gbps", best->rate() / 1e9},
                            {"best_kernel", best->fact("kernel")},
                            {"auto_kernel", find_arm(arms, "auto")->fact("kernel")},
                            {"read_gbps", read.rate() / 1e9},
                            {"write_gbps", write.rate() / 1e9}};
  if (question.observed) answer.json["verdict"]["reproduced_by"] = Json::array();
  answer.text = fmt::format("Copying {} B from a cold source into a {} destination:\n", format_count(bytes),
                            dest_names(reference[axis::dest])) +
                kernel_lines(arms) +
                fmt::format("  Reading and then writing would take {}; the best copy takes {}.\n",
                            format_seconds(read.time() + write.time()), format_seconds(best->time()));

  auto all_arms = arms;
  Survey survey(question, inquiry, reference, answer, all_arms);
  if (question.conditions) {
    const auto matrix = lab.ranks().size() > 1
                            ? std::vector<std::vector<Case>>{}
                            : numa_matrix(reference.with(axis::kernel, "library"), lab.topology());
    survey.conditions(matrix.empty() && !real ? 1 : 0.6);
    survey.numa(matrix, real ? 0.5 : 1);
  }
  if (real) survey.link();
  answer.text += "\n";
  if (question.observed) {
    const double rate = ratio_of(bytes, question.observed->seconds(bytes));
    answer.json["verdict"]["observed_fraction"] = rate / best->rate();
    answer.summary +=
        fmt::format(" Your {} is {} of it.", format_rate(rate), percent_text(rate / best->rate()));
    if (question.conditions) {
      answer.text +=
          paragraph(survey.reproducing.empty()
                        ? fmt::format("No condition measured here brings memcpy within 25% of your {}.",
                                      format_rate(rate))
                        : fmt::format("memcpy comes within 25% of your {} with: {}.", format_rate(rate),
                                      join(survey.reproducing, "; ")));
    }
  }
  answer.json["skipped"] = inquiry.answer_json({})["skipped"];
  answer.text += closing_lines(inquiry, all_arms);
  return answer;
}

}  // namespace readbench
