#include "report/short_names.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace readbench {

TextMap short_names(std::span<const Run> runs) {
  constexpr std::size_t short_enough = 48;
  std::set<std::string> names;
  for (const auto& run : runs) {
    for (const auto& record : run.records) names.insert(record.step);
    for (const auto& entry : run.config.cases) names.insert(entry.first);
  }
  const auto is_axis = [](const std::string& part) {
    return part.find(':') != std::string::npos && part.find("::") == std::string::npos &&
           !part.starts_with("arm:");
  };
  std::map<std::vector<std::string>, std::vector<std::string>> families;
  for (const auto& name : names) {
    auto parts = split(name, '/');
    parts.erase(std::remove_if(parts.begin() + 1, parts.end(), is_axis), parts.end());
    families[parts].push_back(name);
  }
  TextMap shortened;
  for (const auto& [family, members] : families) {
    std::map<std::string, std::size_t> holders;
    for (const auto& name : members) {
      for (const auto& part : split(name, '/')) ++holders[part];
    }
    const auto is_shared = [&](const auto& part) { return is_axis(part) && holders[part] == members.size(); };
    for (const auto& name : members) {
      auto parts = split(name, '/');
      parts.erase(std::remove_if(parts.begin() + 1, parts.end(), is_shared), parts.end());
      if (name.size() > short_enough && names.insert(join(parts, "/")).second)
        shortened[name] = join(parts, "/");
    }
  }
  return shortened;
}

}  // namespace readbench
