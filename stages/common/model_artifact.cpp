#include "stages/common/model_artifact.hpp"

#include <algorithm>
#include <array>

#include "stages/lib/process/scheduler_config.hpp"

namespace dgprobe {

// NOLINTBEGIN(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConditionInput, name, shape, is_whole)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelFacts, timesteps, shape, needs_point, continuous, latent,
                                   image_shape, inputs, steps_offset, spacing)
// NOLINTEND(misc-use-internal-linkage)

namespace {

using pipeline::Json;

/// In the order of `Prediction`.
constexpr std::array<std::string_view, 3> kPredictions{"noise", "v", "sample"};

void write_process(ArtifactWriter& artifact, const Process& process) {
  if (process.continuous) {
    artifact.set_attribute("scheduler", process.continuous->config);
    return;
  }
  const Sampler& sampler = process.sampler;
  artifact.set_attribute("prediction",
                         std::string(kPredictions.at(static_cast<size_t>(process.prediction))));
  artifact.set_attribute("steps_offset", sampler.offset);
  artifact.set_attribute<int64_t>("ends_at_data", sampler.ends_at_data ? 1 : 0);
  artifact.set_attribute("clip", sampler.clip);
  artifact.set_attribute("clip_quantile", sampler.quantile);
  artifact.set_attribute("spacing", static_cast<int64_t>(sampler.spacing));
  artifact.write("betas", process.schedule.betas());
}

}  // namespace

Process read_process(const ArtifactReader& artifact) {
  if (artifact.has_attribute("scheduler"))
    return read_process(artifact.attribute<std::string>("scheduler"),
                        artifact.read<int64_t>("shape"));
  const auto prediction =
      std::ranges::find(kPredictions, artifact.attribute<std::string>("prediction")) -
      kPredictions.begin();
  return {.schedule = Schedule(artifact.read<double>("betas")),
          .prediction = static_cast<Prediction>(prediction),
          .sampler = {.offset = artifact.attribute<int64_t>("steps_offset"),
                      .ends_at_data = artifact.attribute<int64_t>("ends_at_data") != 0,
                      .clip = artifact.attribute<double>("clip"),
                      .quantile = artifact.attribute<double>("clip_quantile"),
                      .spacing = static_cast<Spacing>(artifact.attribute<int64_t>("spacing"))}};
}

AutoencoderData read_autoencoder(const ArtifactReader& artifact) {
  if (!artifact.has("image_shape")) return {};
  return {.image_shape = artifact.read<int64_t>("image_shape"),
          .encoder = read_tensors(artifact, "encoder", at::kByte),
          .decoder = read_tensors(artifact, "decoder", at::kByte)};
}

std::vector<ConditionInput> read_condition_inputs(const ArtifactReader& artifact) {
  return Json::parse(artifact.attribute<std::string>("inputs"));
}

ModelData read_model(const ArtifactReader& artifact) {
  const auto architecture = artifact.attribute<std::string>("architecture");
  ModelData model{.architecture = architecture,
                  .config = artifact.attribute<std::string>("config"),
                  .shape = artifact.read<int64_t>("shape"),
                  .process = read_process(artifact),
                  .weights = read_tensors(artifact, "weights",
                                          architecture == "exported" ? at::kByte : at::kFloat),
                  .inputs = read_condition_inputs(artifact),
                  .usual_condition = read_tensors(artifact, "condition"),
                  .null_condition = read_tensors(artifact, "null_condition"),
                  .latent = artifact.has_attribute("latent"),
                  .autoencoder = read_autoencoder(artifact)};
  if (artifact.has("script")) {
    model.script.resize(static_cast<size_t>(artifact.shape("script").front()));
    artifact.read("script", model.script.data());
  }
  return model;
}

void write_model(ArtifactWriter& artifact, const ModelData& model) {
  artifact.set_attribute("architecture", model.architecture);
  artifact.set_attribute("config", model.config);
  artifact.set_attribute("inputs", pipeline::to_line(model.inputs));
  if (model.latent) artifact.set_attribute<int64_t>("latent", 1);
  artifact.write("shape", model.shape);
  write_process(artifact, model.process);
  const std::string& script = model.script;
  if (!script.empty()) artifact.write("script", script.data(), std::vector{std::ssize(script)});
  write_tensors(artifact, "weights", model.weights);
  write_tensors(artifact, "condition", model.usual_condition);
  write_tensors(artifact, "null_condition", model.null_condition);
  if (model.autoencoder.image_shape.empty()) return;
  artifact.write("image_shape", model.autoencoder.image_shape);
  write_tensors(artifact, "encoder", model.autoencoder.encoder);
  write_tensors(artifact, "decoder", model.autoencoder.decoder);
}

ModelFacts ModelFacts::of(const pipeline::Context& context) { return context.facts("model"); }

Json ModelFacts::json() const { return *this; }

}  // namespace dgprobe
