#include "stages/lib/models/torchscript.hpp"

#include <fmt/ranges.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/runtime/graph_iterator.h>
#include <torch/csrc/jit/serialization/import.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "stages/lib/network/autograd_network.hpp"
#include "stages/lib/network/network_checks.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kBatchValues = 1 << 14;
/// A module's layers are not known. This is about what autograd keeps for Google's UNets.
constexpr int64_t kBytesPerValue = 30'000;
constexpr int64_t kMostValues = 1 << 24;

torch::jit::GraphFunction& forward_of(const torch::jit::Module& module) {
  return torch::jit::toGraphFunction(module.get_method("forward").function());
}

/// A trace keeps the device on which each of its tensors was made.
void move_constants(std::shared_ptr<torch::jit::Graph> graph, at::Device device) {
  torch::jit::Inline(*graph);
  torch::jit::DepthFirstGraphNodeIterator nodes(graph);
  while (torch::jit::Node* node = nodes.next()) {
    if (node->kind() == c10::prim::Constant &&
        node->output()->type()->kind() == c10::TypeKind::DeviceObjType)
      node->s_(c10::attr::value, device.str());
  }
}

torch::jit::Module load(const std::string& archive, at::Device device) try {
  std::istringstream stream(archive);
  torch::jit::Module module = torch::jit::load(stream, device);
  module.eval();
  move_constants(forward_of(module).graph(), device);
  for (const Tensor& parameter : module.parameters()) parameter.requires_grad_(false);
  // The default executor changes the graph, and so the last bits, after a few calls. This one keeps
  // only the passes that a trace needs, such as the one that makes Python's numbers scalars again.
  forward_of(module)._set_initial_executor_execution_mode(torch::jit::SIMPLE);
  return module;
} catch (const c10::Error& error) {
  throw std::invalid_argument(fmt::format(
      "model.pt is not a TorchScript module with a forward method. If torch.export.save wrote it, "
      "name it model.pt2. If torch.save did, load it "
      "into its network in Python, and export that instead; see docs/export.md, or docs/models.md "
      "for torch.jit.trace ({})",
      error.what_without_backtrace()));
}

/// Whether tracing made any part of it. A scripted operation points into its function's source,
/// and a traced one at the whole of a Python stack.
bool is_traced(const torch::jit::Module& module) {
  std::shared_ptr<torch::jit::Graph> graph = forward_of(module).optimized_graph();
  torch::jit::DepthFirstGraphNodeIterator nodes(graph);
  while (const torch::jit::Node* node = nodes.next()) {
    const auto origin = node->sourceRange().findSourceRangeThatGenerated();
    if (origin && origin->size() > 0 && origin->size() == origin->source()->size()) return true;
  }
  return false;
}

/// The interpreter's message is a traceback, with the cause on its last line.
std::string last_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

std::shared_ptr<const Network> network_of(torch::jit::Module module,
                                          const std::vector<int64_t>& shape, const Process& process,
                                          at::Device device) {
  const at::ScalarType time = process.continuous ? at::kFloat : at::kLong;
  const auto forward = [module = std::move(module), shape, time](const Tensor& x,
                                                                 double t) mutable {
    const Tensor points = x.unflatten(1, shape);
    c10::IValue output;
    try {
      output = module.forward({points, at::full({x.size(0)}, t, x.options().dtype(time))});
    } catch (const c10::Error& error) {
      throw std::invalid_argument(fmt::format("model.pt cannot be called as forward(x, t): {}",
                                              error.what_without_backtrace()));
    } catch (const std::exception& error) {
      throw WrongShape(fmt::format("model.pt fails on x of shape {}: {}", points.sizes().vec(),
                                   last_line(error.what())));
    }
    if (!output.isTensor() || output.toTensor().sizes() != points.sizes()) {
      throw WrongShape(fmt::format("model.pt must return one tensor in the shape of x, {}",
                                   points.sizes().vec()));
    }
    if (x.requires_grad() && !output.toTensor().requires_grad()) {
      throw std::invalid_argument(
          "the output of model.pt has no gradient in x; export it without detach or no_grad");
    }
    return output.toTensor().flatten(1).to(at::kFloat);
  };
  const int64_t values = c10::multiply_integers(shape);
  return std::make_shared<AutogradNetwork>(
      forward, Network::Traits{.device = device,
                               .batch = std::clamp<int64_t>(kBatchValues / values, 1, 256),
                               .bytes_per_point = kBytesPerValue * values});
}

std::vector<int64_t> working_shape(const torch::jit::Module& module,
                                   const std::vector<std::vector<int64_t>>& shapes,
                                   const Process& process) {
  if (shapes.empty()) throw WrongShape("a TorchScript model needs the shape of a point.");
  std::string first_error;
  for (const std::vector<int64_t>& shape : shapes) {
    if (std::ranges::fold_left(shape, 1.0, std::multiplies()) > kMostValues)
      throw std::invalid_argument(fmt::format("a point may have up to {} values", kMostValues));
    try {
      const Tensor x = trial_points(2, shape);
      std::ignore =
          network_of(module, shape, process, at::kCPU)->linearize(x, process.at(0).t)->tangent(x);
      return shape;
    } catch (const std::invalid_argument& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }
  throw WrongShape(first_error +
                   "\nx was a test batch of two points. A trace fails on it if it kept the batch "
                   "size of its example, as len(x) makes it do.");
}

void check_batches(const Network& network, const Tensor& x, double t) {
  constexpr std::string_view kRemedy =
      "A trace keeps the batch size of its example if the network uses len(x) or loops over the "
      "points; use x.shape[0] and whole tensors, or torch.jit.script";
  try {
    if (!is_repeatable(network, x, t)) {
      throw std::invalid_argument(
          "model.pt gives another output each time; export it without dropout or other randomness");
    }
    if (maps_rows_alone(network, x, t)) return;
  } catch (const WrongShape& error) {
    throw std::invalid_argument(
        fmt::format("{}\nIt does run on a batch of two. {}", error.what(), kRemedy));
  }
  throw std::invalid_argument(fmt::format(
      "model.pt gives a point another output alone than in a batch. BatchNorm does that in "
      "training mode; call eval() before you export it. {}",
      kRemedy));
}

}  // namespace

std::shared_ptr<const Network> torchscript_network(const std::string& archive,
                                                   const std::vector<int64_t>& shape,
                                                   const Process& process, at::Device device) {
  return network_of(load(archive, device), shape, process, device);
}

std::vector<int64_t> check_torchscript(const std::string& archive,
                                       const std::vector<std::vector<int64_t>>& shapes,
                                       const Process& process) {
  const int64_t timesteps = process.timesteps();
  const std::vector times{process.at(0).t, process.at(timesteps / 2).t,
                          process.at(timesteps - 1).t};
  const torch::jit::Module module = load(archive, at::kCPU);
  std::vector<int64_t> shape = working_shape(module, shapes, process);
  const auto network = network_of(module, shape, process, at::kCPU);
  const Tensor x = trial_points(std::max<int64_t>(2, network->traits.batch), shape);
  check_batches(*network, x, times[1]);
  // A script cannot freeze its timestep, so one that ignores it is meant to.
  if (timesteps > 1 && !heeds_time(*network, x.narrow(0, 0, 1), times) && is_traced(module)) {
    throw std::invalid_argument(
        "model.pt gives the same output at every timestep. A trace keeps the timestep of its "
        "example if the network makes a Python number of it, as int(t[0]) and t.item() do; keep t "
        "a tensor. If the network is meant to ignore t, export it with torch.jit.script");
  }
  return shape;
}

}  // namespace dgprobe
