#include "gate/renaming.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/input.hpp"

namespace readbench {
namespace {

std::string renamed(std::string name, std::span<const Renaming> renamings) {
  for (const auto& [from, to] : renamings) replace_all(name, from, to);
  return name;
}

}  // namespace

TextMap new_names(const Run& run, std::span<const Renaming> renamings) {
  TextMap names;
  TextMap old_names;
  const auto add = [&](const std::string& name) {
    const auto other = renamed(name, renamings);
    if (other == name) return;
    names.emplace(name, other);
    const auto& first = old_names.try_emplace(other, name).first->second;
    if (first == name) return;
    throw UsageError("--pair gives one name to " + excerpt(first) + " and " + excerpt(name),
                     {"replace a longer part of the name, so that it fits only one"});
  };
  for (const auto& record : run.records) add(record.step);
  for (const auto& entry : run.config.cases) add(entry.first);
  return names;
}

Renaming renaming_between(std::string_view from, std::string_view to) {
  const auto olds = split(from, '/');
  const auto news = split(to, '/');
  const auto most = std::min(olds.size(), news.size()) - 1;
  std::size_t front = 0;
  std::size_t back = 0;
  while (front < most && olds[front] == news[front]) ++front;
  while (front + back < most && olds[olds.size() - 1 - back] == news[news.size() - 1 - back]) ++back;
  const auto middle = [&](std::span<const std::string> parts) {
    return join(parts.subspan(front, parts.size() - front - back), "/");
  };
  Renaming shortest{middle(olds), middle(news)};
  if (!shortest.from.empty() && renamed(std::string(from), {&shortest, 1}) == to) return shortest;
  return {std::string(from), std::string(to)};
}

}  // namespace readbench
