#include "stages/lib/process/scheduler_class.hpp"

#include <fmt/format.h>

#include <map>

#include "stages/lib/process/continuous_time.hpp"

namespace dgprobe {
namespace {

using nlohmann::json;

/// How a class of diffusers 0.35 differs from DDIMScheduler: its defaults, as the members of a JSON
/// object, and the keys that it does not take. It acts as if each of those had its default.
using Differences = std::pair<std::string, std::vector<const char*>>;

const std::map<std::string, Differences>& classes() {
  constexpr const char* kClip = "clip_sample";
  constexpr const char* kThreshold = "thresholding";
  constexpr const char* kZeroSnr = "rescale_betas_zero_snr";
  constexpr const char* kSpacing = "timestep_spacing";
  constexpr const char* kOffset = "steps_offset";
  constexpr const char* kSolver = R"("timestep_spacing": "linspace", "clip_sample": false)";
  constexpr const char* kKarras = R"("timestep_spacing": "linspace", "clip_sample": false,
                                     "beta_start": 0.00085, "beta_end": 0.012)";
  constexpr const char* kCogVideo = R"("beta_schedule": "scaled_linear", "beta_start": 0.00085,
      "beta_end": 0.012, "snr_shift_scale": 3.0, "clip_sample": false)";
  static const std::map<std::string, Differences> table{
      {"CogVideoXDDIMScheduler", {kCogVideo, {kClip, kThreshold}}},
      {"CogVideoXDPMScheduler", {kCogVideo, {kClip, kThreshold}}},
      {"DDIMInverseScheduler", {"", {kThreshold}}},
      {"DDIMParallelScheduler", {}},
      {"DDIMScheduler", {}},
      {"DDPMParallelScheduler", {}},
      {"DDPMScheduler", {}},
      {"DEISMultistepScheduler", {kSolver, {kClip, kZeroSnr}}},
      {"DPMSolverMultistepInverseScheduler", {kSolver, {kClip, kZeroSnr}}},
      {"DPMSolverMultistepScheduler", {kSolver, {kClip}}},
      {"DPMSolverSDEScheduler", {kKarras, {kClip, kThreshold, kZeroSnr}}},
      {"DPMSolverSinglestepScheduler", {kSolver, {kClip, kZeroSnr, kSpacing, kOffset}}},
      {"EulerAncestralDiscreteScheduler", {kSolver, {kClip, kThreshold}}},
      {"EulerDiscreteScheduler", {kSolver, {kClip, kThreshold}}},
      {"HeunDiscreteScheduler", {kKarras, {kThreshold, kZeroSnr}}},
      {"KDPM2AncestralDiscreteScheduler", {kKarras, {kClip, kThreshold, kZeroSnr}}},
      {"KDPM2DiscreteScheduler", {kKarras, {kClip, kThreshold, kZeroSnr}}},
      {"LMSDiscreteScheduler", {kSolver, {kClip, kThreshold, kZeroSnr}}},
      {"PNDMScheduler",
       {R"("set_alpha_to_one": false, "clip_sample": false)", {kClip, kThreshold, kZeroSnr}}},
      {"RePaintScheduler", {"", {"clip_sample_range", kThreshold, kZeroSnr, kSpacing, kOffset}}},
      {"SASolverScheduler", {kSolver, {kClip, kZeroSnr}}},
      {"UnCLIPScheduler",
       {R"("beta_schedule": "squaredcos_cap_v2", "timestep_spacing": "linspace")",
        {"trained_betas", kThreshold, kZeroSnr, kSpacing, kOffset}}},
      {"UniPCMultistepScheduler", {kSolver, {kClip}}}};
  return table;
}

}  // namespace

void check_scheduler_class(const ConfigReader& file, const std::string& key,
                           const std::string& name) {
  if (classes().contains(name) || has_continuous_time(name)) return;
  file.refuse(key,
              "is not supported. dgprobe reads the schedulers of DDPM-style, flow, EDM and "
              "variance-exploding models, such as DDPMScheduler, FlowMatchEulerDiscreteScheduler, "
              "EDMEulerScheduler and ScoreSdeVeScheduler, and not those of distilled models");
}

void apply_scheduler_class(ConfigReader& config) {
  // A file that was written by hand shows its kind by its betas.
  const bool has_betas = config.has("beta_schedule") || config.has("trained_betas");
  const auto name = config.get<std::string>("_class_name", has_betas ? "DDPMScheduler" : "");
  check_scheduler_class(config, "_class_name", name);
  // It takes any output for the noise, so another type leaves the network's meaning in doubt.
  if (name == "RePaintScheduler") config.require("prediction_type", "epsilon");

  const auto& [defaults, ignored] = classes().at(name);
  for (const char* key : ignored) config.erase(key);
  config.set_defaults(json::parse(fmt::format("{{{}}}", defaults)));
}

}  // namespace dgprobe
