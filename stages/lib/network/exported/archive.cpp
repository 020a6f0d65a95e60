#include "stages/lib/network/exported/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <regex>
#include <set>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/torch_archive.hpp"

namespace dgprobe::exported {
namespace {

using nlohmann::json;

/// A new minor version only adds to the schema.
constexpr int64_t kSchemaMajor = 8;
constexpr int64_t kLargestJson = 1 << 29;
constexpr int64_t kMostValues = 1 << 28;
constexpr int kDeepest = 64;

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(text, std::forward<Arguments>(arguments)...));
}

json json_of(const NamedTensors& records, const std::string& name) {
  if (!records.contains(name))
    refuse("has no {}; save it by torch.export.save, with PyTorch 2.9 or later", name);
  if (records.at(name).numel() > kLargestJson) refuse("has too large a {}", name);
  // Each node's stack trace is most of the file.
  return json::parse(as_text(records.at(name)),
                     [](int depth, json::parse_event_t event, json& item) {
                       if (depth > kDeepest) refuse("is nested too deeply");
                       return event != json::parse_event_t::key || item != "metadata";
                     });
}

/// The schema's unions are objects with one member.
std::pair<std::string, const json&> only(const json& choice) {
  if (!choice.is_object() || choice.size() != 1) refuse("has a damaged graph");
  return {choice.begin().key(), choice.begin().value()};
}

at::ScalarType stored_type(const json& number) {
  static const std::map<int64_t, at::ScalarType> types{
      {1, at::kByte},  {2, at::kChar},          {3, at::kShort},          {4, at::kInt},
      {5, at::kLong},  {6, at::kHalf},          {7, at::kFloat},          {8, at::kDouble},
      {12, at::kBool}, {10, at::kComplexFloat}, {11, at::kComplexDouble}, {13, at::kBFloat16}};
  const auto found = types.find(number.get<int64_t>());
  if (found == types.end()) refuse("has a quantised or 8-bit floating-point tensor");
  return found->second;
}

at::ScalarType working_type(const json& number) {
  const at::ScalarType type = stored_type(number);
  return type == at::kHalf || type == at::kBFloat16 ? at::kFloat : type;
}

/// A dynamic size is that of the export's example.
int64_t size_of(const json& size) {
  const auto [kind, value] = only(size);
  return (kind == "as_int" ? value : value.at("hint").at("as_int")).get<int64_t>();
}

Shape shape_of(const json& sizes) {
  Shape shape;
  for (const json& size : sizes) shape.push_back(size_of(size));
  return shape;
}

double count_of(const Shape& shape) {
  return std::ranges::fold_left(shape, 1.0, std::multiplies());
}

Tensor stored_tensor(const NamedTensors& records, const std::string& name, const json& entry) {
  if (entry.at("use_pickle") != false) refuse("holds {:?} as a pickle, which is not read", name);
  const json& meta = entry.at("tensor_meta");
  const Shape shape = shape_of(meta.at("sizes"));
  const Shape strides = shape_of(meta.at("strides"));
  const int64_t offset = size_of(meta.at("storage_offset"));
  if (count_of(shape) == 0) return at::empty(shape, working_type(meta.at("dtype")));
  const Tensor storage = records.at(entry.at("path_name")).view(stored_type(meta.at("dtype")));
  if (!lies_within(storage.numel(), shape, strides, offset) ||
      count_of(shape) > static_cast<double>(std::max<int64_t>(storage.numel(), 1 << 24)))
    refuse("has an impossible shape for {:?}", name);
  return storage.as_strided(shape, strides, offset).to(working_type(meta.at("dtype")));
}

IValue literal(const std::string& kind, const json& value) {
  if (kind == "as_none") return {};
  if (kind == "as_int") return value.get<int64_t>();
  if (kind == "as_bool") return value.get<bool>();
  if (kind == "as_string") return value.get<std::string>();
  if (kind == "as_float")  // Infinity and NaN are text
    return value.is_string() ? std::strtod(value.get<std::string>().c_str(), nullptr)
                             : value.get<double>();
  if (kind == "as_complex")
    return c10::complex<double>(value.at("real").get<double>(), value.at("imag").get<double>());
  if (kind == "as_scalar_type") return working_type(value);
  if (kind == "as_device") return at::Device(at::kCPU);
  if (kind == "as_layout" && value == 7) return at::kStrided;
  if (kind == "as_memory_format") {
    using enum at::MemoryFormat;
    return std::array{Contiguous, ChannelsLast, ChannelsLast3d, Preserve}.at(value.get<size_t>() -
                                                                             1);
  }
  refuse("has an argument of the kind {:?}, which dgprobe does not read", kind);
}

/// The operations that the output needs. The rest, such as assertions, are not even looked up.
std::vector<const json*> needed_nodes(const json& graph) {
  std::set<std::string> wanted;
  const std::function<void(const json&, const std::function<void(const std::string&)>&)> names_in =
      [&](const json& tree, const auto& visit) {
        if (!tree.is_structured()) return;
        for (const auto& [key, value] : tree.items()) {
          if (value.is_string() && (key == "name" || key == "as_name")) visit(value);
          if (key != "as_graph") names_in(value, visit);
        }
      };
  const auto want = [&](const std::string& name) { wanted.insert(name); };
  names_in(graph.at("outputs"), want);
  std::vector<const json*> nodes;
  for (const json& node : std::views::reverse(graph.at("nodes").get_ref<const json::array_t&>())) {
    const std::string target = node.at("target");
    // One that works in place may do so through a view, and so may one in a block.
    bool needed = target.contains("_.") && target.starts_with("torch.ops.aten.");
    needed = needed || target.starts_with("torch.ops.higher_order.");
    names_in(node.at("outputs"), [&](const std::string& name) { needed |= wanted.contains(name); });
    if (!needed) continue;
    nodes.push_back(&node);
    for (const json& input : node.at("inputs")) names_in(input.at("arg"), want);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// Whether an operation with these arguments draws random numbers, or takes a batch's statistics.
bool is_training(const std::map<std::string, Argument>& arguments) {
  const auto is_set = [&](const char* name) {
    const auto found = arguments.find(name);
    if (found == arguments.end() || found->second.is_list) return false;
    const IValue& value = found->second.terms[0].literal;
    return value.isScalar() && value.toScalar().toBool();
  };
  return is_set("training") || is_set("dropout_p") ||
         (is_set("train") && (is_set("p") || is_set("dropout")));
}

/// Reads one graph into the program. A block within it has names of its own.
class GraphReader {
 public:
  explicit GraphReader(Program& program) : program_(program) {}

  Slot define(const std::string& name) {
    program_.values.emplace_back();
    return slots_[name] = program_.values.size() - 1;
  }

  /// Returns its outputs.
  std::vector<Term> read(const json& graph) {
    for (const json& meta : graph.at("tensor_values")) {
      // PyTorch names such sizes u0, u1 and so on.
      if (meta.at("sizes").dump().contains("Symbol('u")) program_.has_varying_sizes = true;
    }
    for (const json* node : needed_nodes(graph)) {
      const std::string target = node->at("target");
      if (target == "torch.ops.higher_order.wrap_with_set_grad_enabled" ||
          target == "torch.ops.higher_order.wrap_with_autocast") {
        read_block(*node);
      } else {
        read_operation(find_operation(target), *node);
      }
    }
    std::vector<Term> outputs;
    for (const json& output : graph.at("outputs")) outputs.push_back(argument(output).terms.at(0));
    return outputs;
  }

 private:
  [[nodiscard]] Term term(const std::string& kind, const json& value) const {
    if (kind == "as_tensor") return {.slot = slots_.at(value.at("name"))};
    if (kind == "as_name") return {.slot = slots_.at(value)};
    if (!kind.starts_with("as_sym_") && kind != "as_optional_tensor")
      return {.literal = literal(kind, value)};
    const auto [inner, content] = only(value);
    return term(inner, content);
  }

  [[nodiscard]] Argument argument(const json& choice) const {
    const auto [kind, value] = only(choice);
    if (!value.is_array()) return {.terms = {term(kind, value)}};
    Argument list{.terms = {}, .is_list = true};
    for (const json& item : value)
      list.terms.push_back(term(kind.substr(0, kind.size() - 1), item));
    return list;
  }

  static std::vector<std::string> result_names(const json& outputs) {
    std::vector<std::string> names;
    for (const json& output : outputs) {
      const auto [kind, value] = only(output);
      for (const json& item : value.is_array() ? value : json::array({value}))
        names.push_back(item.is_object() ? item.value("name", item.value("as_name", "")) : "");
    }
    return names;
  }

  void read_operation(Operation operation, const json& node) {
    std::map<std::string, Argument> given;
    for (const json& input : node.at("inputs")) {
      const Argument value = argument(input.at("arg"));
      if (!operation.handle) operation.arguments.push_back(value);
      given[input.at("name")] = value;
    }
    for (const c10::Argument& formal :
         operation.handle ? operation.handle->schema().arguments() : std::vector<c10::Argument>()) {
      const auto found = given.find(formal.name());
      const std::optional<IValue>& fallback = formal.default_value();
      if (found != given.end()) {
        operation.arguments.push_back(found->second);
      } else if (fallback) {
        operation.arguments.push_back({.terms = {{.literal = *fallback}}});
      } else {
        refuse("calls {} without {}", operation.name, formal.name());
      }
    }
    if (is_training(given))
      refuse("has {} in training mode; call eval() before you export it", operation.name);
    for (const std::string& name : result_names(node.at("outputs")))
      operation.results.push_back(define(name));
    program_.operations.push_back(std::move(operation));
  }

  /// `torch.no_grad` and `torch.autocast` make a block, and neither changes the function.
  void read_block(const json& node) {
    const json& inputs = node.at("inputs");
    auto input = std::ranges::find_if(
        inputs, [](const json& each) { return each.at("arg").contains("as_graph"); });
    if (input == inputs.end()) refuse("has a damaged graph");
    const json& graph = input->at("arg").at("as_graph").at("graph");
    GraphReader block(program_);
    for (const std::string& name : result_names(graph.at("inputs"))) {
      if (++input == inputs.end()) refuse("has a damaged graph");
      if (const auto slot = argument(input->at("arg")).terms.at(0).slot) block.slots_[name] = *slot;
    }
    const std::vector<Term> outputs = block.read(graph);
    const std::vector<std::string> names = result_names(node.at("outputs"));
    for (size_t i = 0; i < std::min(names.size(), outputs.size()); ++i) {
      if (const auto slot = outputs[i].slot) slots_[names[i]] = *slot;
    }
  }

  Program& program_;
  std::map<std::string, Slot> slots_;
};

void add_input(Program& program, const std::string& name, Slot slot, const json& model) {
  const json& meta = model.at("graph_module").at("graph").at("tensor_values").at(name);
  Program::Input input{.name = name,
                       .slot = slot,
                       .type = working_type(meta.at("dtype")),
                       .shape = shape_of(meta.at("sizes"))};
  input.is_batched = !input.shape.empty() && meta.at("sizes").at(0).contains("as_expr");
  if (input.is_batched && !program.inputs.empty()) {
    const json& x =
        model.at("graph_module").at("graph").at("tensor_values").at(program.inputs[0].name);
    input.is_batched =
        program.inputs[0].is_batched && input.shape[0] == size_of(x.at("sizes").at(0));
  }
  if (input.is_batched) input.shape[0] = 1;
  if (std::ranges::any_of(input.shape, [](int64_t size) { return size < 1; }) ||
      count_of(input.shape) > kMostValues)
    refuse("has an impossible shape for {:?}", name);
  if (program.inputs.empty() && input.is_batched) {
    const std::string size = meta.at("sizes").at(0).at("as_expr").at("expr_str");
    program.most_batch = std::numeric_limits<int64_t>::max();
    for (const auto& [symbol, range] : model.at("range_constraints").items()) {
      if (size.starts_with(fmt::format("Symbol('{}'", symbol)) && range.at("max_val").is_number())
        program.most_batch = std::max<int64_t>(1, range.at("max_val"));
    }
  }
  program.inputs.push_back(std::move(input));
}

/// The place of the first tensor that the user's code returns. If another has its shape, as with a
/// prediction of the sample beside one of the noise, either may be the one that is meant.
size_t main_output(const json& module) {
  const json& specs = module.at("signature").at("output_specs");
  const auto is_users = [](const json& spec) { return spec.contains("user_output"); };
  const auto sizes_of = [&](const json& spec) {
    const auto name = spec.value(json::json_pointer("/user_output/arg/as_tensor/name"), "");
    return name.empty() ? Shape()
                        : shape_of(module.at("graph").at("tensor_values").at(name).at("sizes"));
  };
  const auto first = std::ranges::find_if(specs, is_users);
  if (first == specs.end()) refuse("returns no tensor");
  if (const Shape shape = sizes_of(*first);
      !shape.empty() && std::ranges::count(specs, shape, sizes_of) > 1)
    refuse(
        "returns several tensors of one shape; wrap it so that it returns just the one that the "
        "scheduler expects");
  return static_cast<size_t>(first - specs.begin());
}

Program read_program(const NamedTensors& records, at::Device device) {
  const json model = json_of(records, "model.json");
  if (const json& version = model.at("schema_version"); version.at("major") != kSchemaMajor) {
    refuse("has version {}.{} of torch.export's schema, and dgprobe reads version {}",
           version.at("major").dump(), version.at("minor").dump(), kSchemaMajor);
  }
  json stored = json_of(records, "model_weights_config.json").at("config");
  stored.update(json_of(records, "model_constants_config.json").at("config"));

  Program program{.values = {}, .inputs = {}, .operations = {}, .device = device};
  GraphReader reader(program);
  const json& signature = model.at("graph_module").at("signature");
  for (const json& input : signature.at("input_specs")) {
    const auto [kind, spec] = only(input);
    if (kind == "constant_input") continue;
    if (kind == "user_input") {
      if (!spec.at("arg").contains("as_tensor")) refuse("takes an input that is not a tensor");
      const std::string name = spec.at("arg").at("as_tensor").at("name");
      add_input(program, name, reader.define(name), model);
      continue;
    }
    const std::string name = spec.at(kind + "_name");
    const Slot slot = reader.define(spec.at("arg").at("name"));
    program.values[slot] = stored_tensor(records, name, stored.at(name)).to(device);
  }

  const std::vector<Term> outputs = reader.read(model.at("graph_module").at("graph"));
  const std::optional<Slot> output = outputs.at(main_output(model.at("graph_module"))).slot;
  if (!output) refuse("returns no tensor");
  program.output = *output;
  return program;
}

}  // namespace

NamedTensors read_archive(const std::filesystem::path& path) {
  static const std::regex wanted(R"((?:models|data/weights|data/constants)/(\w{1,99}(?:\.json)?))");
  BinaryFile file(path);
  file.refuse_lfs_pointer();
  try {
    TorchArchive zip(path, file.size());
    NamedTensors records;
    for (const std::string& name : zip.names()) {
      if (std::smatch parts; std::regex_match(name, parts, wanted))
        records[parts[1]] = zip.record(name);
    }
    return records;
  } catch (const std::invalid_argument& error) {
    file.refuse(error.what());
  } catch (const c10::Error&) {
    file.refuse("is cut short or damaged, or was not written by torch.export.save");
  }
}

Program parse(const NamedTensors& records, at::Device device) try {
  return read_program(records, device);
} catch (const json::exception& error) {
  refuse("has a damaged graph: {}", error.what());
} catch (const std::out_of_range&) {
  refuse("has a damaged graph, which names something that it lacks");
} catch (const c10::Error& error) {
  refuse("has a damaged tensor: {}", error.what_without_backtrace());
}

}  // namespace dgprobe::exported
