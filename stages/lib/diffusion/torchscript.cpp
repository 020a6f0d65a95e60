#include "stages/lib/diffusion/torchscript.hpp"

#include <fmt/ranges.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/serialization/import.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "stages/lib/network/autograd_network.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kBatchValues = 1 << 14;
/// A module's layers are not known. This is about what autograd keeps for Google's UNets.
constexpr int64_t kBytesPerValue = 30'000;

torch::jit::Module load(const std::string& archive, at::Device device) try {
  std::istringstream stream(archive);
  return torch::jit::load(stream, device);
} catch (const c10::Error& error) {
  throw std::invalid_argument(
      fmt::format("model.pt is not a TorchScript module; save it with torch.jit.trace(…).save(…), "
                  "not torch.save ({})",
                  error.what_without_backtrace()));
}

/// The interpreter's message is a traceback, with the cause on its last line.
std::string last_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

std::shared_ptr<const Network> torchscript_network(const std::string& archive,
                                                   const std::vector<int64_t>& shape,
                                                   at::Device device) {
  torch::jit::Module module = load(archive, device);
  module.eval();
  for (const Tensor& parameter : module.parameters()) parameter.requires_grad_(false);
  // Fused attention cannot be differentiated twice.
  at::globalContext().setSDPUseFlash(false);
  at::globalContext().setSDPUseMemEfficient(false);
  at::globalContext().setSDPUseCuDNN(false);

  const auto forward = [module, shape](const Tensor& x, int64_t t) mutable {
    // The optimiser would change the graph, and so the last bits, after a few calls.
    const torch::jit::GraphOptimizerEnabledGuard unoptimised(false);
    const Tensor points = x.unflatten(1, shape);
    c10::IValue output;
    try {
      output = module.forward({points, at::full({x.size(0)}, t, x.options().dtype(at::kLong))});
    } catch (const c10::Error& error) {
      throw std::invalid_argument(fmt::format("model.pt cannot be called as forward(x, t): {}",
                                              error.what_without_backtrace()));
    } catch (const std::exception& error) {
      throw std::invalid_argument(fmt::format("model.pt fails on x of shape {}: {}",
                                              points.sizes().vec(), last_line(error.what())));
    }
    if (!output.isTensor() || output.toTensor().sizes() != points.sizes()) {
      throw std::invalid_argument(fmt::format(
          "model.pt must return one tensor in the shape of x, {}", points.sizes().vec()));
    }
    if (x.requires_grad() && !output.toTensor().requires_grad()) {
      throw std::invalid_argument(
          "the output of model.pt has no gradient in x; export it without detach or no_grad");
    }
    return output.toTensor().flatten(1).to(at::kFloat);
  };
  return std::make_shared<AutogradNetwork>(forward, torchscript_traits(shape, device));
}

Network::Traits torchscript_traits(const std::vector<int64_t>& shape, at::Device device) {
  const int64_t values = c10::multiply_integers(shape);
  return {.device = device,
          .batch = std::clamp<int64_t>(kBatchValues / values, 1, 32),
          .bytes_per_point = kBytesPerValue * values};
}

}  // namespace dgprobe
