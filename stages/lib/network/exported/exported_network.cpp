#include "stages/lib/network/exported/exported_network.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/lib/network/autograd_network.hpp"
#include "stages/lib/network/exported/archive.hpp"
#include "stages/lib/network/exported/layout_rules.hpp"
#include "stages/lib/network/exported/norm_rules.hpp"
#include "stages/lib/network/exported/pointwise_rules.hpp"
#include "stages/lib/network/exported/product_rules.hpp"
#include "stages/lib/network/graph_network.hpp"
#include "stages/lib/network/network_checks.hpp"

namespace dgprobe {
namespace {

using exported::Program;
using exported::Shape;
using Signature = ExportedNetwork::Signature;

/// Both runs round, and a network may magnify that. A wrong layer is off by far more.
constexpr double kMostDisagreement = 1e-3;

template <class Work>
auto naming(const std::string& file, const Work& work) try {
  return work();
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument(fmt::format("{} {}", file, error.what()));
} catch (const c10::Error& error) {
  throw std::invalid_argument(
      fmt::format("{} fails when it is run: {}", file, error.what_without_backtrace()));
}

/// A look-up that fails is the fault of this point's class, or of the time.
template <class Work>
auto in_range(const Condition& condition, double t, const Work& work) try {
  return work();
} catch (const c10::IndexError&) {
  std::string given = fmt::format("t = {:g}", t);
  for (const auto& [name, values] : condition) {
    given += values.numel() == 1 ? fmt::format(" or {} = {:g}", name, values.item().toDouble())
                                 : " or a value of " + name;
  }
  throw std::range_error(given + " is out of range for the network");
}

Shape without_batch(const Program::Input& input) {
  const bool has_batch = !input.shape.empty() && input.shape[0] == 1;
  return {input.shape.begin() + (has_batch ? 1 : 0), input.shape.end()};
}

Signature signature_from(const Program& program) {
  const std::vector<Program::Input>& inputs = program.inputs;
  if (inputs.empty() || inputs[0].shape.size() < 2 || !at::isFloatingType(inputs[0].type))
    throw std::invalid_argument(
        "must take a batch of points x [B, …] first; keywords count in the order in which they "
        "were exported");
  if (inputs[0].shape[0] != 1) {
    throw std::invalid_argument(fmt::format(
        "was exported for batches of exactly {}; give dynamic_shapes with "
        "{{0: torch.export.Dim.DYNAMIC}} for each input, or export it with a batch of 1",
        inputs[0].shape[0]));
  }
  Signature signature{.shape = without_batch(inputs[0]), .takes_time = inputs.size() > 1};
  if (!signature.takes_time) return signature;
  if (c10::multiply_integers(inputs[1].shape) != 1)
    throw std::invalid_argument("must take the time t [B] second");
  signature.takes_whole_time = !at::isFloatingType(inputs[1].type);
  for (const Program::Input& input : std::span(inputs).subspan(2)) {
    signature.conditions.push_back({.name = input.name,
                                    .shape = without_batch(input),
                                    .is_whole = !at::isFloatingType(input.type)});
  }
  return signature;
}

/// What the program takes after x, for a batch.
Tensors contexts_of(const std::vector<Program::Input>& inputs, double t, const Condition& condition,
                    int64_t batch, at::Device device) {
  Tensors contexts;
  for (const Program::Input& input : std::span(inputs).subspan(1)) {
    const Tensor value = contexts.empty() ? at::full({}, t, at::kDouble) : condition.at(input.name);
    Shape shape = input.shape;
    if (input.is_batched) shape[0] = batch;
    contexts.push_back(value.to(device, input.type).reshape(input.shape).expand(shape));
  }
  return contexts;
}

Tensors arguments_of(const Program& program, const Tensor& x, double t,
                     const Condition& condition) {
  Tensors arguments = contexts_of(program.inputs, t, condition, x.size(0), program.device);
  arguments.insert(arguments.begin(),
                   x.unflatten(1, without_batch(program.inputs[0])).to(program.inputs[0].type));
  return arguments;
}

/// Any values will do to find the shapes. 0 is a class of every model, and a mask keeps all.
Condition trial_condition(const Program& program) {
  Condition condition;
  for (size_t i = 2; i < program.inputs.size(); ++i) {
    const Program::Input& input = program.inputs[i];
    const int64_t count = c10::multiply_integers(input.shape);
    condition[input.name] = at::isFloatingType(input.type)
                                ? Random(i).uniform({count}, 0, 1)
                                : at::full({count}, count > 1 || input.type == at::kBool ? 1 : 0);
  }
  return condition;
}

std::shared_ptr<const Network> interpreted(std::shared_ptr<const Program> program,
                                           const Condition& condition, Network::Traits traits) {
  traits.batch = std::min(traits.batch, program->most_batch);
  return std::make_shared<AutogradNetwork>(
      [program = std::move(program), condition](const Tensor& x, double t) {
        const auto run = [&] { return program->run(arguments_of(*program, x, t, condition)); };
        return in_range(condition, t, run).flatten(1).to(at::kFloat);
      },
      traits);
}

void keep_channels(Program& program, int64_t count) {
  exported::Operation narrow = exported::find_operation("torch.ops.aten.narrow.default");
  narrow.arguments = {{.terms = {{.slot = program.output}}}};
  for (const int64_t number : {int64_t{1}, int64_t{0}, count})
    narrow.arguments.push_back({.terms = {{.literal = number}}});
  narrow.results = {program.output = program.values.size()};
  program.values.emplace_back();
  program.operations.push_back(std::move(narrow));
}

exported::Rules all_rules() {
  exported::Rules rules = exported::layout_rules();
  for (const auto more : {exported::norm_rules, exported::pointwise_rules, exported::product_rules})
    rules.merge(more());
  return rules;
}

}  // namespace

struct ExportedNetwork::Parts {
  Parts(Program source, double t) : signature(signature_from(source)), inputs(source.inputs) {
    const Condition condition = trial_condition(source);
    const Tensor x = trial_points(1, signature.shape).to(source.device);
    const Tensors arguments = arguments_of(source, x, t, condition);
    exported::Trace trace(source, arguments);
    if (signature.takes_time && trace.output.numel() == 2 * x.numel() &&
        trace.output.size(1) == 2 * signature.shape[0]) {
      keep_channels(source, signature.shape[0]);
      trace = {source, arguments};
    }
    if (trace.output.dim() < 2 || trace.output.size(0) != 1)
      throw std::invalid_argument("must return a tensor [B, …] first");
    output_shape = trace.output.sizes().slice(1).vec();
    measure(source, trace);

    if (trace.is_functional && inputs[0].type == at::kFloat &&
        trace.output.scalar_type() == at::kFloat) {
      lowered = exported::Lowering::lower(source, trace, all_rules());
      const Tensor expected = trace.output.flatten(1);
      const Tensor found = layered(condition)->forward(x, t);
      if (euclidean_norm(found - expected) <= kMostDisagreement * euclidean_norm(expected)) return;
    }
    lowered = {.graph = nullptr, .prelude = nullptr, .fallbacks = {"all"}};
    program = std::make_shared<Program>(std::move(source));
  }

  /// The batch suits the size of the layer that an average value is in. A linearisation keeps about
  /// half of the tensors that the program makes anew.
  void measure(const Program& source, const exported::Trace& trace) {
    int64_t made = 1;
    double squares = 1;
    for (const exported::Operation& operation : source.operations) {
      if (trace.source_of(operation) != exported::Source::x || operation.aliases()) continue;
      const c10::IValue& result = trace.values[operation.results[0]];
      const int64_t size = result.isTensor() ? result.toTensor().numel() : 0;
      largest_layer = std::max(largest_layer, size);
      made += size;
      squares += std::pow(static_cast<double>(size), 2);
    }
    traits = {.device = source.device,
              .batch = best_batch(std::llround(std::ceil(squares / static_cast<double>(made))),
                                  source.device),
              .bytes_per_point = 4 * ((made / 2) + (12 * largest_layer))};
  }

  [[nodiscard]] std::shared_ptr<const Network> layered(const Condition& condition) const {
    return std::make_shared<GraphNetwork>(
        lowered.graph,
        [prelude = lowered.prelude, all = inputs, condition](double t) {
          return in_range(condition, t, [&] {
            return prelude->run(contexts_of(all, t, condition, 1, prelude->device));
          });
        },
        traits);
  }

  Signature signature;
  std::vector<Program::Input> inputs;
  Shape output_shape;
  int64_t largest_layer = 1;
  Network::Traits traits;
  exported::Lowered lowered;
  /// Only if there is no layer graph.
  std::shared_ptr<const Program> program;
};

Signature ExportedNetwork::signature_of(const std::string& file, const NamedTensors& records) {
  return naming(file, [&] { return signature_from(exported::parse(records, at::kCPU)); });
}

ExportedNetwork::ExportedNetwork(const std::string& file, const NamedTensors& records,
                                 at::Device device, double t)
    : parts_(naming(
          file, [&] { return std::make_shared<Parts>(exported::parse(records, device), t); })) {}

const Signature& ExportedNetwork::signature() const { return parts_->signature; }
const Shape& ExportedNetwork::output_shape() const { return parts_->output_shape; }
const std::set<std::string>& ExportedNetwork::fallbacks() const {
  return parts_->lowered.fallbacks;
}
int64_t ExportedNetwork::largest_layer() const { return parts_->largest_layer; }
const Network::Traits& ExportedNetwork::traits() const { return parts_->traits; }

void ExportedNetwork::check(const std::string& file, const NamedTensors& records, double t) {
  naming(file, [&] {
    const auto program = std::make_shared<Program>(exported::parse(records, at::kCPU));
    const auto network = interpreted(program, trial_condition(*program), {});
    const Shape shape = signature_from(*program).shape;
    if (program->most_batch > 1 && !maps_rows_alone(*network, trial_points(2, shape), t))
      throw std::invalid_argument("gives a point another output alone than in a batch");
    return 0;
  });
}

std::shared_ptr<const Network> ExportedNetwork::given(const Condition& condition) const {
  return parts_->program ? interpreted(parts_->program, condition, parts_->traits)
                         : parts_->layered(condition);
}

}  // namespace dgprobe
