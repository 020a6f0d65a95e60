#include "stages/common/model_file.hpp"

#include <algorithm>
#include <array>

namespace dgprobe {
namespace {

/// In the order of `Prediction`.
constexpr std::array<std::string_view, 3> kPredictions{"noise", "v", "sample"};

}  // namespace

Schedule ModelFile::read_schedule(const ArtifactReader& artifact) {
  return Schedule(artifact.read<double>("betas"));
}

ModelFile ModelFile::read(const ArtifactReader& artifact) {
  const auto prediction =
      std::ranges::find(kPredictions, artifact.attribute<std::string>("prediction")) -
      kPredictions.begin();
  ModelFile model{
      .architecture = artifact.attribute<std::string>("architecture"),
      .config = artifact.attribute<std::string>("config"),
      .shape = artifact.read<int64_t>("shape"),
      .scheduler = {.schedule = read_schedule(artifact),
                    .prediction = static_cast<Prediction>(prediction),
                    .sampler = {.offset = artifact.attribute<int64_t>("steps_offset"),
                                .ends_at_data = artifact.attribute<int64_t>("ends_at_data") != 0,
                                .clip = artifact.attribute<double>("clip"),
                                .quantile = artifact.attribute<double>("clip_quantile")}},
      .weights = {}};
  if (artifact.has_attribute("spacing"))
    model.scheduler.sampler.spacing = static_cast<Spacing>(artifact.attribute<int64_t>("spacing"));
  if (artifact.has("labels")) model.labels = artifact.read<int64_t>("labels");
  model.latent = artifact.has_attribute("latent");
  if (artifact.has("script")) {
    model.script.resize(static_cast<size_t>(artifact.shape("script").front()));
    artifact.read("script", model.script.data());
    return model;
  }
  for (const std::string& name : artifact.members("weights")) {
    model.weights[name] = read_tensor(artifact, "weights/" + name);
  }
  return model;
}

void ModelFile::write(ArtifactWriter& artifact) const {
  artifact.set_attribute("architecture", architecture);
  artifact.set_attribute("config", config);
  artifact.set_attribute("prediction",
                         std::string(kPredictions.at(static_cast<size_t>(scheduler.prediction))));
  artifact.set_attribute("steps_offset", scheduler.sampler.offset);
  artifact.set_attribute<int64_t>("ends_at_data", scheduler.sampler.ends_at_data ? 1 : 0);
  artifact.set_attribute("clip", scheduler.sampler.clip);
  artifact.set_attribute("clip_quantile", scheduler.sampler.quantile);
  if (scheduler.sampler.spacing != Spacing::leading)
    artifact.set_attribute("spacing", static_cast<int64_t>(scheduler.sampler.spacing));
  if (latent) artifact.set_attribute<int64_t>("latent", 1);
  if (!labels.empty()) artifact.write("labels", labels);
  artifact.write("shape", shape);
  artifact.write("betas", scheduler.schedule.betas());
  if (!script.empty()) artifact.write("script", script.data(), std::vector{std::ssize(script)});
  for (const auto& [name, tensor] : weights) write_tensor(artifact, "weights/" + name, tensor);
}

}  // namespace dgprobe
