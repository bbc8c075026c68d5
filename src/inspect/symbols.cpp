#include "inspect/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/text.hpp"

namespace readbench::inspect {
namespace {

std::string text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// The calls that were inlined at `address` within `scope`, from the outermost.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, Dwarf_Addr address) {
  std::vector<Dwarf_Die> calls;
  for (bool more = dwarf_child(&scope, &scope) == 0; more;) {
    if (dwarf_haspc(&scope, address) != 1) {
      more = dwarf_siblingof(&scope, &scope) == 0;
      continue;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    more = dwarf_child(&scope, &scope) == 0;
  }
  return calls;
}

}  // namespace

struct Symbols::Module {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{nullptr, dwfl_end};
  Dwfl_Module* handle = nullptr;
  std::map<Dwarf_Die*, std::vector<Dwarf_Die>> functions_by_unit;

  // libdw's own searches need a table that Clang does not write, and do not look inside namespaces.
  Dwarf_Die* unit_at(Dwarf_Addr address, Dwarf_Addr& bias) const {
    Dwarf_Die* unit = nullptr;
    do {
      unit = dwfl_module_nextcu(handle, unit, &bias);
    } while (unit != nullptr && dwarf_haspc(unit, address - bias) != 1);
    return unit;
  }

  std::vector<Dwarf_Die>& functions_of(Dwarf_Die* unit) {
    const auto [functions, is_new] = functions_by_unit.try_emplace(unit);
    const auto add = [](Dwarf_Die* function, void* list) -> int {
      static_cast<std::vector<Dwarf_Die>*>(list)->push_back(*function);
      return DWARF_CB_OK;
    };
    if (is_new) dwarf_getfuncs(unit, add, &functions->second, 0);
    return functions->second;
  }
};

Symbols::Symbols(const std::filesystem::path& file) : module_(std::make_unique<Module>()) {
  unsetenv("DEBUGINFOD_URLS");  // libdw would ask those servers for what the file lacks
  static const Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo,
                                        .section_address = dwfl_offline_section_address};
  module_->session.reset(dwfl_begin(&callbacks));
  module_->handle = dwfl_report_elf(module_->session.get(), file.c_str(), file.c_str(), -1, 0, true);
  dwfl_report_end(module_->session.get(), nullptr, nullptr);
}

Symbols::~Symbols() = default;

std::string Symbols::symbol_at(std::uint64_t address) const {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module_->handle, address, &offset, &symbol, nullptr, nullptr, nullptr);
  return name != nullptr && offset < symbol.st_size ? name : "";
}

std::vector<SourcePlace> Symbols::places_at(std::uint64_t address) {
  std::vector<SourcePlace> places{{symbol_at(address)}};
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = module_->unit_at(address, bias);
  if (unit == nullptr) return places;
  address -= bias;
  const std::filesystem::path folder = text_attribute(*unit, DW_AT_comp_dir);
  const auto locate = [&](const char* file, int line) {
    if (file == nullptr || line <= 0) return;
    places.back().file = (folder / file).lexically_normal();
    places.back().line = line;
  };

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (auto& function : module_->functions_of(unit)) {
    if (dwarf_haspc(&function, address) != 1) continue;
    for (auto& call : inlined_calls(function, address)) {
      locate(dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), nullptr, nullptr),
             static_cast<int>(number_attribute(call, DW_AT_call_line)));
      const auto mangled = text_attribute(call, DW_AT_linkage_name);
      places.push_back({mangled.empty() ? text_attribute(call, DW_AT_name) : mangled});
    }
    break;
  }
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  dwarf_lineno(row, &line);
  locate(dwarf_linesrc(row, nullptr, nullptr), line);
  std::ranges::reverse(places);
  return places;
}

std::string function_name(const std::string& symbol) {
  auto name = symbol.substr(0, symbol.find('.'));  // a compiler's clone, such as f.isra.0, is f
  if (name == "operator()") return "a lambda";     // GCC gives an inlined one no other name
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return name;
  name = demangled.get();
  replace_all(name, "(anonymous namespace)::", "");
  int depth = 0;
  for (auto at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace readbench::inspect
