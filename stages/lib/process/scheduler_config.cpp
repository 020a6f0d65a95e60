#include "stages/lib/process/scheduler_config.hpp"

#include <cmath>
#include <numbers>

#include "stages/lib/process/continuous_time.hpp"
#include "stages/lib/process/scheduler_class.hpp"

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
  const int64_t steps = config.count("num_train_timesteps", 1000, kMostTimesteps);
  const double first = config.get("beta_start", 1e-4);
  const double last = config.get("beta_end", 0.02);
  switch (
      config.choice("beta_schedule", {"linear", "scaled_linear", "squaredcos_cap_v2", "sigmoid"})) {
    case 0:
      return Schedule::linear(steps, first, last);
    case 1:
      return Schedule(
          to_vector(at::linspace(std::sqrt(first), std::sqrt(last), steps, at::kDouble).square()));
    case 2:
      return Schedule(cosine_betas(steps));
    default:
      return Schedule(
          to_vector(at::linspace(-6, 6, steps, at::kDouble).sigmoid() * (last - first) + first));
  }
}

/// Lin et al. (2024): an affine map of a_t that keeps the first and takes the last to 0.
Schedule with_zero_terminal_snr(const Schedule& schedule) {
  const double last = schedule.a(schedule.steps() - 1);
  std::vector<double> betas{schedule.betas().front()};
  for (int64_t t = 1; t < schedule.steps(); ++t)
    betas.push_back(1 - std::pow((schedule.a(t) - last) / (schedule.a(t - 1) - last), 2));
  return Schedule(std::move(betas));
}

Sampler read_sampler(ConfigReader& config) {
  Sampler sampler{.offset = config.get<int64_t>("steps_offset", 0),
                  .ends_at_data = config.get("set_alpha_to_one", true)};
  if (sampler.offset < 0) config.refuse("steps_offset", "must not be negative");
  sampler.spacing =
      static_cast<Spacing>(config.choice("timestep_spacing", {"leading", "linspace", "trailing"}));
  if (config.get("thresholding", false)) {
    sampler.quantile = config.get("dynamic_thresholding_ratio", 0.995);
    sampler.clip = config.get("sample_max_value", 1.0);
  } else if (config.get("clip_sample", true)) {
    sampler.clip = config.get("clip_sample_range", 1.0);
  }
  return sampler;
}

Prediction read_prediction(ConfigReader& config) {
  config.require("predict_epsilon", true);  // how early versions said it
  return static_cast<Prediction>(
      config.choice("prediction_type", {"epsilon", "v_prediction", "sample"}));
}

}  // namespace

Process read_process(const std::string& text, at::IntArrayRef shape) {
  ConfigReader config("scheduler_config.json", text);
  if (config.has("_class_name"))
    check_scheduler_class(config, "_class_name", config.get<std::string>("_class_name", ""));
  if (std::optional<Process> process = read_continuous_process(config, shape)) return *process;
  apply_scheduler_class(config);
  // Each gives the network another process or another time. A class that ignores one has likely
  // replaced the class that the network was trained with, so it is refused there too.
  config.require("use_flow_sigmas", false);
  config.require("timestep_type", "discrete");
  config.require("snr_shift_scale", 1);

  const Schedule schedule = read_schedule(config);
  return {.schedule = config.get("rescale_betas_zero_snr", false) ? with_zero_terminal_snr(schedule)
                                                                  : schedule,
          .prediction = read_prediction(config),
          .sampler = read_sampler(config)};
}

}  // namespace dgprobe
