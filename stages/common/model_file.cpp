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
  ModelFile model{.architecture = artifact.attribute<std::string>("architecture"),
                  .config = artifact.attribute<std::string>("config"),
                  .shape = artifact.read<int64_t>("shape"),
                  .scheduler = {.schedule = read_schedule(artifact),
                                .prediction = static_cast<Prediction>(prediction),
                                .clip = artifact.attribute<double>("clip")},
                  .weights = {}};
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
  artifact.set_attribute("clip", scheduler.clip);
  artifact.write("shape", shape);
  artifact.write("betas", scheduler.schedule.betas());
  if (!script.empty()) artifact.write("script", script.data(), std::vector{std::ssize(script)});
  for (const auto& [name, tensor] : weights) write_tensor(artifact, "weights/" + name, tensor);
}

}  // namespace dgprobe
