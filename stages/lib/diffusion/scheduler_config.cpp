#include "stages/lib/diffusion/scheduler_config.hpp"

#include <cmath>
#include <numbers>

#include "stages/lib/diffusion/config_reader.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kMostTimesteps = 100'000;

/// Nichol and Dhariwal (2021).
std::vector<double> cosine_betas(int64_t steps) {
  const auto alpha_bar = [&](int64_t t) {
    const double time = static_cast<double>(t) / static_cast<double>(steps);
    return std::pow(std::cos((time + 0.008) / 1.008 * std::numbers::pi / 2), 2);
  };
  std::vector<double> betas;
  betas.reserve(static_cast<size_t>(steps));
  for (int64_t t = 0; t < steps; ++t)
    betas.push_back(std::min(1 - (alpha_bar(t + 1) / alpha_bar(t)), 0.999));
  return betas;
}

Schedule read_schedule(ConfigReader& config) {
  if (!config.raw("trained_betas", nullptr).is_null()) {
    return Schedule(config.get<std::vector<double>>("trained_betas", {}));
  }
  // The schedulers of other kinds of diffusion have no such key.
  if (!config.has("beta_schedule")) {
    config.refuse("beta_schedule", "is needed: dgprobe reads DDPM-style schedules");
  }
  const int64_t steps = config.count("num_train_timesteps", 1000, kMostTimesteps);
  const double first = config.get("beta_start", 1e-4);
  const double last = config.get("beta_end", 0.02);
  const auto kind = config.get<std::string>("beta_schedule", "");
  if (kind == "linear") return Schedule::linear(steps, first, last);
  if (kind == "squaredcos_cap_v2") return Schedule(cosine_betas(steps));
  if (kind != "scaled_linear") {
    config.refuse(
        "beta_schedule",
        "is not supported; dgprobe implements linear, scaled_linear and squaredcos_cap_v2");
  }
  std::vector<double> betas = Schedule::linear(steps, std::sqrt(first), std::sqrt(last)).betas();
  for (double& beta : betas) beta *= beta;
  return Schedule(std::move(betas));
}

Prediction read_prediction(ConfigReader& config) {
  config.require("predict_epsilon", true);  // how early versions said it
  const auto kind = config.get<std::string>("prediction_type", "epsilon");
  if (kind == "v_prediction") return Prediction::v;
  if (kind == "sample") return Prediction::sample;
  config.require("prediction_type", "epsilon");
  return Prediction::noise;
}

}  // namespace

SchedulerConfig SchedulerConfig::parse(const std::string& text) {
  ConfigReader config("scheduler_config.json", text);
  config.require("rescale_betas_zero_snr", false);
  config.require("thresholding", false);
  return {.schedule = read_schedule(config),
          .prediction = read_prediction(config),
          .clip = config.get("clip_sample", false) ? config.get("clip_sample_range", 1.0) : 0};
}

}  // namespace dgprobe
