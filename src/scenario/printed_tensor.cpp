#include "scenario/printed_tensor.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/input.hpp"
#include "scenario/shape_text.hpp"

namespace readbench {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view config_opening = "memoryconfig(";

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_one_of(char c, std::string_view set) { return set.find(c) != nowhere; }

// Where `word` next starts a word.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  auto at = text.find(word, from);
  while (at != nowhere && at > 0 && is_word_character(text[at - 1])) at = text.find(word, at + 1);
  return at;
}

// The value that `text` starts with: up to the end of its first brackets, or to a comma or a closing bracket.
std::string_view leading_value(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_one_of(text[i], "([{")) ++depth;
    if (depth == 0 && is_one_of(text[i], ",)]}")) return trim(text.substr(0, i));
    if (is_one_of(text[i], ")]}") && --depth == 0) return trim(text.substr(0, i + 1));
  }
  if (depth == 0) return trim(text);
  throw UsageError("a bracket is never closed in " + excerpt(text),
                   {"the text may be cut short; give all of it"});
}

// The value after `key`, such as "grid=". Empty if there is none, or a null.
std::optional<std::string_view> value_after(std::string_view text, std::string_view key) {
  const auto at = find_word(text, key);
  if (at == nowhere) return {};
  const auto value = leading_value(text.substr(at + key.size()));
  if (value.ends_with("nullopt") || value == "none") return {};
  return value;
}

[[noreturn]] void refuse_model(const std::string& what) {
  throw UsageError(what + " cannot be modelled",
                   {"describe one device's part with --shape, --shard, --grid and --shard-shape"});
}

void read_shard(WorkloadSpec& spec, std::string_view shard) {
  if (const auto grid = value_after(shard, "grid=")) spec.grid = parse_grid(*grid);
  if (const auto shape = value_after(shard, "shape=")) spec.shard_shape = parse_sides(*shape);
  if (const auto way = value_after(shard, "orientation=")) spec.orientation = orientation_names.parse(*way);
  const auto physical = value_after(shard, "physical_shard_shape=");
  if (physical && parse_sides(*physical) != spec.shard_shape)
    refuse_model("a logical shard that is padded to a larger physical one");
}

// The one shape in the text, as Shape([1, 32]), torch.Size([1, 32]), size=(1, 32) or shape=(1, 32).
std::optional<std::vector<std::size_t>> printed_shape(std::string_view text) {
  std::optional<std::vector<std::size_t>> shape;
  for (const std::string_view opening : {"shape(", "size(", "shape=(", "shape=[", "size=("}) {
    for (auto at = find_word(text, opening); at != nowhere; at = find_word(text, opening, at + 1)) {
      if (text.substr(0, at).ends_with("padded_shape=")) continue;
      if (shape) refuse_model("a text with several tensors, as a mesh of devices prints,");
      shape = parse_shape(leading_value(text.substr(at + opening.size() - 1)));
    }
  }
  return shape;
}

// Such as DataType::BFLOAT16, Layout.TILE, ttnn.L1_MEMORY_CONFIG or torch.float16.
void read_qualified_word(WorkloadSpec& spec, std::string_view word) {
  constexpr std::array<std::string_view, 6> classes{"tensor", "shape", "size", "device", "strided", "tile"};
  const auto last_mark = word.find_last_of(".:");
  if (last_mark == nowhere) return;
  const auto name = word.substr(last_mark + 1);
  const auto scope = word.substr(0, word.find_last_not_of(".:", last_mark) + 1);
  if (scope == "layout" || scope.ends_with(".layout") || (scope == "ttnn" && name.ends_with("_layout"))) {
    spec.order = order_names.parse(word);
  } else if (scope == "ttnn" && name.ends_with("_memory_config")) {
    spec.memory = card_memory_names.parse(word);
    spec.sharding = Sharding::interleaved;
  } else if (scope.ends_with("datatype") ||
             ((scope == "ttnn" || scope == "torch") && std::ranges::count(classes, name) == 0)) {
    spec.dtype = dtype_names.parse(word);
  }
}

void read_words(WorkloadSpec& spec, std::string_view text) {
  const auto in_word = [](char c) { return is_word_character(c) || c == '.' || c == ':'; };
  for (const auto* start = text.begin(); start != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), in_word);
    std::string_view word(start, end);
    while (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
    read_qualified_word(spec, word);
    start = std::find_if(end, text.end(), in_word);
  }
}

}  // namespace

WorkloadSpec read_memory_config(std::string_view text) {
  auto config = lower(leading_value(text));
  std::ranges::replace(config, ';', ',');
  WorkloadSpec spec;
  const auto layout = value_after(config, "memory_layout=");
  const auto shard = value_after(config, "shard_spec=");
  // ttnn gives both forms of a shard wherever the one in N dimensions has an equal in two.
  if (!shard && (value_after(config, "nd_shard_spec=") || (layout && layout->ends_with("nd_sharded"))))
    refuse_model("sharding in N dimensions (nd_shard_spec)");
  if (layout) spec.sharding = sharding_names.parse(*layout);
  if (const auto memory = value_after(config, "buffer_type=")) spec.memory = card_memory_names.parse(*memory);
  if (shard) read_shard(spec, *shard);
  return spec;
}

SourceTensor read_printed_tensor(std::string_view text) {
  auto rest = lower(text);
  if (rest.find("mesh") != nowhere) refuse_model("a tensor on a mesh of devices");
  WorkloadSpec spec;
  if (const auto at = rest.find(config_opening); at != nowhere) {
    const auto config = leading_value(std::string_view(rest).substr(at));
    spec = read_memory_config(config);
    rest.replace(at, config.size(), " ");
    if (rest.find(config_opening) != nowhere)
      throw UsageError("the text has more than one MemoryConfig",
                       {"give only that of the tensor that is read"});
  }
  spec.shape = printed_shape(rest);
  read_words(spec, rest);
  for (const std::string_view key : {"tile with shape:", "tile_shape="}) {
    if (const auto tile = value_after(rest, key)) spec.tile = parse_sides(*tile);
  }
  if (const auto dtype = value_after(rest, "dtype="); dtype && !spec.dtype)
    spec.dtype = dtype_names.parse(*dtype);

  const bool from_torch = rest.find("torch.") != nowhere || trim(rest).starts_with("tensor(");
  if (from_torch && !spec.order && !spec.sharding) spec.order = Order::dense;
  if (!spec.shape && !spec.dtype && !spec.order && !spec.sharding) {
    throw UsageError(
        excerpt(text) + " is not a tensor as ttnn or PyTorch prints it",
        {"in ttnn, give what this prints:     print(t, t.memory_config())",
         "in PyTorch, give what this prints:  print(t.shape, t.dtype)", "for a file, write @FILE"});
  }
  return {spec, from_torch && spec.order == Order::dense ? Framework::torch : Framework::ttnn};
}

}  // namespace readbench
