// What the tasks that run a model should be given. The scheduler reads this from the model's facts.
#pragma once

#include <algorithm>
#include <chrono>

#include "pipeline/stage/declaration.hpp"
#include "stages/common/model_artifact.hpp"
#include "stages/lib/models/model.hpp"
#include "stages/lib/network/network_checks.hpp"

namespace dgprobe {

inline pipeline::Needs model_needs(const Model::Size& size, int64_t dimension) {
  const auto& [traits, activations, weight_bytes] = size;
  // Google's UNets take about this many operations for each, once Winograd has had its share.
  constexpr double kOperationsPerActivation = 3.5e4;
  // Up to CIFAR-10's size, one thread for each task is the most efficient use of the cores. Larger
  // models share them, so that fewer copies are in memory.
  constexpr int64_t kActivationsPerThread = 1 << 17;
  constexpr int64_t kFewestPerThread = 1 << 13;
  // An estimator's basis and samples, with the copies that it makes of them.
  constexpr int64_t kVectorsHeld = 1536;
  return {.threads = std::max<int64_t>(1, activations / kActivationsPerThread),
          .most_threads = activations / kFewestPerThread,
          // oneDNN lays its weights out once for each direction.
          .memory = pipeline::Needs().memory + (2 * weight_bytes) + (kVectorsHeld * 4 * dimension),
          .memory_per_item = traits.bytes_per_point,
          .batch = traits.batch,
          .gflop = kOperationsPerActivation * static_cast<double>(activations) / 1e9};
}

/// A class that is out of range shows only when the network is given it.
inline void try_conditions(const Model& model, const ModelData& data) {
  if (merged(data.usual_condition, data.null_condition).size() < data.inputs.size()) return;
  const Denoiser denoiser =
      model.denoiser({}, {.guidance = data.null_condition.empty() ? 0.0 : 1.0});
  std::ignore =
      denoiser.noise(at::zeros({1, c10::multiply_integers(data.shape)}), data.process.at(0));
}

/// The seconds that a pass takes for each of so many points. A first call sets kernels up, so it is
/// not the one that counts, unless the network is so large that it makes no difference.
inline double seconds_of_pass(const Denoiser& denoiser, const Tensor& x) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  const Clock::time_point start = Clock::now();
  // A GPU takes seconds to set itself up.
  const auto patience = denoiser.device().is_cpu() ? 2s : 60s;
  std::chrono::duration<double> least = 24h;
  for (int call = 0; Clock::now() - start < (call < 2 ? patience : 5ms); ++call) {
    const Clock::time_point before = Clock::now();
    std::ignore = denoiser.noise(x, denoiser.process().at(0));
    least = std::min<std::chrono::duration<double>>(least, Clock::now() - before);
  }
  return least.count() / static_cast<double>(x.size(0));
}

/// Under a condition of zeros, as the points may bring their own.
inline void time_passes(const Model& model, const ModelData& data, pipeline::Needs& needs) try {
  Point point;
  for (const ConditionInput& input : data.inputs)
    point.condition[input.name] = at::zeros(input.shape);
  const Denoiser denoiser = model.denoiser(point);
  needs.seconds = needs.seconds_alone = seconds_of_pass(denoiser, trial_points(1, data.shape));
  // Batches save a network that is this slow less than it would cost to time them.
  if (needs.batch > 1 && (needs.seconds_alone < 0.02 || !denoiser.device().is_cpu()))
    needs.seconds = seconds_of_pass(denoiser, trial_points(needs.batch, data.shape));
} catch (const std::range_error&) {
  // It is not finite at these points, which says nothing of the user's.
  needs.seconds = needs.seconds_alone = 0;
}

/// Builds the model, and so refuses one that cannot run.
inline pipeline::Json facts_of(ModelData data, const std::string& device) {
  const Model model(data, at::Device(device));
  data.weights.clear();  // so that each goes once a kernel has laid it out
  if (const Autoencoder* autoencoder = model.autoencoder()) {
    const Tensor image = at::zeros(data.autoencoder.image_shape).unsqueeze(0);
    std::ignore = autoencoder->decode(autoencoder->encode(image));
  }
  if (!data.usual_condition.empty() || !data.null_condition.empty()) try_conditions(model, data);
  Model::Size size = model.size();
  if (!data.null_condition.empty()) size.traits.bytes_per_point *= 2;
  pipeline::Json facts = ModelFacts{.timesteps = data.process.timesteps(),
                                    .shape = data.shape,
                                    .continuous = data.process.continuous != nullptr,
                                    .latent = data.latent,
                                    .image_shape = data.autoencoder.image_shape,
                                    .inputs = data.inputs,
                                    .steps_offset = data.process.sampler.offset,
                                    .spacing = data.process.sampler.spacing}
                             .json();
  pipeline::Needs needs = model_needs(size, c10::multiply_integers(data.shape));
  time_passes(model, data, needs);
  facts["needs"] = needs;
  if (!data.inputs.empty() && data.null_condition.empty()) {
    facts["fixes"]["guidance"] =
        "guidance needs what this model was trained to take as no condition. For a class, which is "
        "often its last, give --set null_class=N; for any other, see docs/conditions.md";
  }
  return facts;
}

}  // namespace dgprobe
