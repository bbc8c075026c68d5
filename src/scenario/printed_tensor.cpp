#include "scenario/printed_tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/input.hpp"
#include "scenario/memory_config.hpp"
#include "scenario/printed_mesh.hpp"
#include "scenario/printed_text.hpp"
#include "scenario/shape_text.hpp"
#include "scenario/spec_reader.hpp"

namespace readbench {
namespace {

// The places where a text gives one value, such as the type of each part of a mesh.
using Mentions = std::vector<std::string_view>;

[[noreturn]] void refuse_several(std::string_view what, std::string_view one, std::string_view other) {
  throw UsageError(
      fmt::format("the text has more than one {}: {} and {}", what, excerpt(one), excerpt(other)),
      {"give only the tensor that is read"});
}

// Reads the first of `spellings` that the text uses. They go from what only a print holds to what a line of
// code beside it may.
template <class Value, class Parse>
void read_first(SpecReader& reader, std::optional<Value> WorkloadSpec::* member, std::string_view flag,
                std::initializer_list<Mentions> spellings, Parse parse) {
  const auto* const mentions = std::ranges::find_if_not(spellings, &Mentions::empty);
  if (mentions == spellings.end()) return;
  reader.read(member, flag, [&] {
    Value value = parse(mentions->front());
    for (const auto other : *mentions) {
      if (parse(other) != value) refuse_several(flag.substr(2), mentions->front(), other);
    }
    return value;
  });
}

template <class Value, std::size_t Count>
void read_name(SpecReader& reader, std::optional<Value> WorkloadSpec::* member, std::string_view flag,
               std::initializer_list<Mentions> spellings, const Names<Value, Count>& names) {
  read_first(reader, member, flag, spellings, [&](std::string_view name) { return names.parse(name); });
}

// The brackets that each opening ends with, and what they hold. Those of a call, as in t.size(), are left
// out.
Mentions bracketed_after(std::string_view text, std::initializer_list<std::string_view> openings) {
  constexpr auto other_shapes =
      std::to_array<std::string_view>({"padded_shape=", "padded_shape: ", "tile with "});
  Mentions values;
  for (const auto opening : openings) {
    for (auto at = find_word(text, opening); at != std::string_view::npos;) {
      const std::size_t bracket = at + opening.size() - 1;
      const auto value = leading_value(text.substr(bracket));
      const bool call = opening.find_first_of("=:") == std::string_view::npos &&
                        value.find_first_of("[,") == std::string_view::npos;
      const auto before = text.substr(0, at);
      const auto after_other = [&](std::string_view key) { return before.ends_with(key); };
      if (!call && std::ranges::none_of(other_shapes, after_other)) values.push_back(value);
      at = find_word(text, opening, bracket + value.size());
    }
  }
  return values;
}

Mentions among(Mentions mentions, std::initializer_list<std::string_view> names) {
  std::erase_if(mentions, [&](std::string_view name) { return std::ranges::count(names, name) == 0; });
  return mentions;
}

// The types whose names follow `before`, whether we know them or not: float32, bfloat8_b, complex64, half.
Mentions type_words(std::string_view text, std::string_view before) {
  Mentions words;
  const auto add = [&](std::initializer_list<std::string_view> kinds, auto accepts) {
    for (const auto kind : kinds) {
      for (const auto rest : after_each(text, std::string(before).append(kind))) {
        const auto size = leading_word(rest);
        const bool sized = !size.empty() && size[0] >= '0' && size[0] <= '9';
        if ((sized || size.empty()) && accepts(sized, rest.substr(size.size())))
          words.emplace_back(rest.begin() - kind.size(), size.end());
      }
    }
  };
  // On its own, a word counts only if it could be nothing else.
  const bool scoped = !before.empty();
  add({"float", "bfloat", "int", "uint", "complex", "half", "double", "long", "short"},
      [&](bool sized, std::string_view /*after*/) { return sized || scoped; });
  add({"bool"}, [](bool /*sized*/, std::string_view /*after*/) { return true; });
  add({"f", "bf", "u", "i"},
      [&](bool sized, std::string_view after) { return sized && (scoped || after.starts_with('[')); });
  return words;
}

// As JAX has it, float32[8,128], or as NumPy's print(a.shape, a.dtype) does.
Mentions shapes_beside(const Mentions& types, std::string_view text) {
  Mentions shapes;
  for (const auto type : types) {
    const auto at = static_cast<std::size_t>(type.data() - text.data());
    const auto before = trim(text.substr(0, at));
    const auto after = text.substr(at + type.size());
    if (after.starts_with('[')) {
      shapes.push_back(leading_value(after));
    } else if (before.ends_with(')') && before.rfind('(') != std::string_view::npos) {
      shapes.push_back(before.substr(before.rfind('(')));
    }
    if (shapes.size() > 1) break;
  }
  return shapes;
}

// Reads the text's MemoryConfig, and blanks it, since its shard has a shape too.
WorkloadSpec take_config(std::string& text, const WorkloadSpec& flags) {
  std::string config;
  for (auto at = find_word(text, config_opening); at != std::string::npos;
       at = find_word(text, config_opening, at)) {
    const std::string found(leading_value(std::string_view(text).substr(at)));
    if (!config.empty() && found != config) refuse_several("MemoryConfig", config, found);
    config = found;
    text.replace(at, found.size(), found.size(), ' ');
  }
  return read_memory_config(config, flags);
}

void read_card_words(SpecReader& reader, std::string_view text) {
  const Mentions constants = members_of(text, "ttnn");
  Mentions page_configs;
  if (has_word(text, "rowmajorpageconfig")) page_configs.emplace_back("row");
  if (has_word(text, "tilepageconfig")) page_configs.emplace_back("tile");
  read_name(reader, &WorkloadSpec::order, "--layout",
            {members_of(text, "layout"), page_configs, among(constants, {"tile_layout", "row_major_layout"})},
            order_names);
  read_name(reader, &WorkloadSpec::card, "--card", {members_of(text, "arch")}, card_names);
  read_first(reader, &WorkloadSpec::tile, "--tile",
             {bracketed_after(text, {"tile with shape: [", "tile_shape={", "tile_shape=["})}, parse_sides);
  const Mentions usual_configs = among(constants, {"dram_memory_config", "l1_memory_config"});
  if (reader.says.sharding || usual_configs.empty()) return;
  read_name(reader, &WorkloadSpec::memory, "--memory", {usual_configs}, card_memory_names);
  reader.says.sharding = Sharding::interleaved;
}

// DataType.FLOAT32 and TensorSpec are no sign, since TensorRT and TensorFlow print them too.
Framework framework_of(std::string_view text) {
  constexpr auto signs = std::to_array<std::string_view>(
      {"ttnn.tensor(", config_opening, "pageconfig(", "shape([", "layout::", "layout.tile",
       "layout.row_major", "ttnn.tile_layout", "ttnn.row_major_layout", "ttnn.dram_memory_config",
       "ttnn.l1_memory_config"});
  const auto has = [&](std::string_view word) { return has_word(text, word); };
  if (std::ranges::any_of(signs, has) || !type_words(text, "ttnn.").empty()) return Framework::ttnn;
  const bool by_torch =
      has("torch.size(") || !type_words(text, "torch.").empty() || trim(text).starts_with("tensor(");
  return by_torch ? Framework::torch : Framework::other;
}

// Returns what it assumed.
std::vector<std::string> read_mesh(SpecReader& reader, std::string_view text) {
  PrintedMesh printed;
  reader.read(&WorkloadSpec::mesh, "--mesh", [&] { return (printed = read_printed_mesh(text)).mesh; });
  reader.says.mesh_dims = printed.dims;
  if (!printed.sides_assumed || reader.flags.mesh) return {};
  return {fmt::format("parts of one tensor on 1x{} devices (--mesh)", printed.mesh->columns)};
}

}  // namespace

SourceTensor read_printed_tensor(std::string_view pasted, const WorkloadSpec& flags) {
  std::string text = plain_text(pasted);
  const Framework framework = framework_of(text);
  SpecReader reader{flags, take_config(text, flags)};
  const Mentions bare_types = type_words(text, "");
  const Mentions printed_types = members_of(text, "datatype");
  read_name(reader, &WorkloadSpec::dtype, "--dtype",
            {printed_types, type_words(text, "ttnn."), type_words(text, "torch."), type_words(text, "dtype="),
             bare_types},
            dtype_names);
  read_first(reader, &WorkloadSpec::shape, "--shape",
             {bracketed_after(text, {"shape=shape(", "shape=ttnn.shape(", "logical_shape=shape("}),
              bracketed_after(text, {"shape("}), bracketed_after(text, {"size(", "tensorshape("}),
              bracketed_after(text, {"shape=(", "shape=[", "size=(", "shape: (", "shape: ["}),
              shapes_beside(bare_types, text)},
             parse_shape);
  SourceTensor source{.framework = framework};
  if (framework == Framework::ttnn) {
    read_card_words(reader, text);
    source.assumed = read_mesh(reader, text);
  }
  if (framework == Framework::torch) reader.says.order = Order::dense;
  source.says = reader.says;
  if (!among(printed_types, {"fp8_e4m3"}).empty()) source.usual_card = Card::blackhole;  // Wormhole lacks it
  if (framework == Framework::other && !source.says.shape && !source.says.dtype) {
    throw UsageError(
        excerpt(pasted) + " is not a tensor as ttnn or PyTorch prints it",
        {"in ttnn, give what this prints:     print(t, t.memory_config(), t.tensor_topology())",
         "in PyTorch, give what this prints:  print(t.shape, t.dtype)", "for a file, write @FILE"});
  }
  return source;
}

}  // namespace readbench
