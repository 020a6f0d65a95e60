#include "stages/lib/process/continuous_time.hpp"

#include <limits>
#include <map>
#include <numbers>

namespace dgprobe {
namespace {

enum class Kind : std::uint8_t { flow, edm, cosine, score };

const std::map<std::string, Kind>& classes() {
  static const std::map<std::string, Kind> table{
      {"CosineDPMSolverMultistepScheduler", Kind::cosine},
      {"EDMDPMSolverMultistepScheduler", Kind::edm},
      {"EDMEulerScheduler", Kind::edm},
      {"FlowMatchEulerDiscreteScheduler", Kind::flow},
      {"FlowMatchHeunDiscreteScheduler", Kind::flow},
      {"ScoreSdeVeScheduler", Kind::score}};
  return table;
}

double positive(ConfigReader& config, const std::string& key, double fallback) {
  const double value = config.get(key, fallback);
  if (value <= 0) config.refuse(key, "must be positive");
  return value;
}

/// From `first` to `last`, evenly in the ρ-th root (Karras et al., 2022), or in the logarithm if ρ
/// is 0.
Tensor spaced(double from, double to, int64_t count, double rho) {
  if (rho == 0) return at::linspace(std::log(from), std::log(to), count, at::kDouble).exp();
  return at::linspace(std::pow(from, 1 / rho), std::pow(to, 1 / rho), count, at::kDouble).pow(rho);
}

/// The factor on σ/a that diffusers' pipelines choose for a point. Each token is a row, or 2×2
/// pixels.
double dynamic_shift(ConfigReader& config, at::IntArrayRef shape) {
  const int64_t tokens = shape.size() == 3 ? shape[1] * shape[2] / 4 : shape.front();
  const double fewest = config.get("base_image_seq_len", 256.0);
  const double most = config.get("max_image_seq_len", 4096.0);
  const double mu = std::lerp(config.get("base_shift", 0.5), config.get("max_shift", 1.15),
                              (static_cast<double>(tokens) - fewest) / (most - fewest));
  return config.choice("time_shift_type", {"exponential", "linear"}) == 0 ? std::exp(mu) : mu;
}

/// x = (1 − s)·x₀ + s·n at the time s·T, and the network predicts n − x₀.
ContinuousTime flow(ConfigReader& config, at::IntArrayRef shape, const std::string& shift_key) {
  config.require("use_beta_sigmas", false);
  const double end = positive(config, "num_train_timesteps", 1000);
  const bool dynamic = config.get("use_dynamic_shifting", false);
  const double shift = dynamic ? dynamic_shift(config, shape) : positive(config, shift_key, 1);
  const auto shifted = [=](const auto& s) { return shift * s / (1 + ((shift - 1) * s)); };
  // A fixed shift has moved the least s before the steps are spaced, and then moves them again.
  const double least = dynamic ? 1 / end : shifted(1 / end);
  const double terminal =
      config.raw("shift_terminal", nullptr).is_null() ? 0 : config.get("shift_terminal", 0.0);
  const bool karras = config.get("use_karras_sigmas", false);
  const bool respaced = karras || config.get("use_exponential_sigmas", false);
  // Flux's pipeline gives its scheduler such steps. The key is our own.
  const bool even = config.get("even_steps", false);
  // Time then runs from the noise to the data, as in Lipman et al. (2023).
  const bool inverted = config.get("invert_sigmas", false);
  return {.config = {},
          .finest = shifted(1 / end) / (1 - shifted(1 / end)),
          .coarsest = std::numeric_limits<double>::infinity(),
          .level =
              [=](double ratio) {
                const double s = 1 / (1 + (1 / ratio));
                return NoiseLevel{.t = static_cast<float>(end * (inverted ? 1 - s : s)),
                                  .a = 1 - s,
                                  .sigma = s,
                                  .of_sample = inverted ? 1.0 : -1.0,
                                  .of_noise = inverted ? -1.0 : 1.0};
              },
          .ratios =
              [=](int64_t steps) {
                Tensor s = shifted(at::linspace(1, even ? 1 / static_cast<double>(steps) : least,
                                                steps, at::kDouble));
                if (terminal > 0 && steps > 1) s = 1 - (1 - s) * (1 - terminal) / (1 - s[-1]);
                if (respaced) s = spaced(1, s[-1].item<double>(), steps, karras ? 7 : 0);
                s[0] = 1;
                return to_vector(s / (1 - s));
              }};
}

/// x = x₀ + σ·n.
ContinuousTime exploding(ConfigReader& config, double finest, double coarsest, double rho) {
  finest = positive(config, "sigma_min", finest);
  coarsest = positive(config, "sigma_max", coarsest);
  if (coarsest <= finest) config.refuse("sigma_max", "must be more than sigma_min");
  return {.config = {},
          .finest = finest,
          .coarsest = coarsest,
          .level = {},
          .ratios = [=](int64_t steps) { return to_vector(spaced(coarsest, finest, steps, rho)); }};
}

/// Karras et al. (2022): x̂₀ = (d²·x ± σ·d·√(σ² + d²)·F)/(σ² + d²), for data of size d.
ContinuousTime edm(ConfigReader& config, bool cosine) {
  if (cosine) {
    config.set_defaults({{"sigma_min", 0.3},
                         {"sigma_max", 500},
                         {"sigma_data", 1},
                         {"sigma_schedule", "exponential"},
                         {"prediction_type", "v_prediction"}});
  }
  const bool karras = config.choice("sigma_schedule", {"karras", "exponential"}) == 0;
  ContinuousTime time = exploding(config, 0.002, 80, karras ? positive(config, "rho", 7) : 0);
  const double d = positive(config, "sigma_data", 0.5);
  const double sign = config.choice("prediction_type", {"epsilon", "v_prediction"}) == 0 ? 1 : -1;
  time.level = [=](double sigma) {
    const double c_in = 1 / std::hypot(sigma, d);
    const double t = cosine ? std::atan(sigma) * 2 / std::numbers::pi : std::log(sigma) / 4;
    return NoiseLevel{.t = static_cast<float>(t),
                      .sigma = sigma,
                      .c_in = c_in,
                      .of_sample = sign * c_in * sigma / d,
                      .of_noise = -sign * c_in * d};
  };
  return time;
}

/// Song et al. (2021): the network is told σ, and predicts the score −n/σ.
ContinuousTime score(ConfigReader& config) {
  ContinuousTime time = exploding(config, 0.01, 1348, 0);
  time.level = [](double sigma) {
    return NoiseLevel{.t = static_cast<float>(sigma), .sigma = sigma, .of_noise = -1 / sigma};
  };
  return time;
}

/// Empty for whole timesteps.
std::optional<ContinuousTime> read_time(ConfigReader& config, at::IntArrayRef shape) {
  const auto name = config.get<std::string>("_class_name", "");
  const nlohmann::json prediction = config.raw("prediction_type", nullptr);
  if (prediction == "flow_prediction" && config.get("use_flow_sigmas", false))
    return flow(config, shape, "flow_shift");
  if (name == "EulerDiscreteScheduler" && prediction == "v_prediction" &&
      config.raw("timestep_type", nullptr) == "continuous") {
    config.set_defaults({{"use_karras_sigmas", false}});
    config.require("use_karras_sigmas", true);
    config.set_defaults({{"sigma_data", 1}, {"sigma_min", nullptr}, {"sigma_max", nullptr}});
    return edm(config, false);
  }
  if (!classes().contains(name)) return std::nullopt;
  if (config.has("beta_schedule")) {
    config.refuse("_class_name",
                  "is refused, as the file also has the betas of a DDPM-style scheduler, which "
                  "leaves the network's process in doubt. Save the scheduler that the network was "
                  "trained with, and do not make it by from_config from another kind");
  }
  const Kind kind = classes().at(name);
  if (kind == Kind::flow) return flow(config, shape, "shift");
  return kind == Kind::score ? score(config) : edm(config, kind == Kind::cosine);
}

}  // namespace

bool has_continuous_time(const std::string& class_name) { return classes().contains(class_name); }

std::optional<Process> read_continuous_process(ConfigReader& config, at::IntArrayRef shape) {
  const std::string text = config.text();
  std::optional<ContinuousTime> time = read_time(config, shape);
  if (!time) return std::nullopt;
  time->config = text;
  const bool ends_at_data = config.choice("final_sigmas_type", {"zero", "sigma_min"}) == 0;
  return Process{.sampler = {.ends_at_data = ends_at_data},
                 .continuous = std::make_shared<ContinuousTime>(std::move(*time))};
}

}  // namespace dgprobe
