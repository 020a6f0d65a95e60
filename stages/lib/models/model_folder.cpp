#include "stages/lib/models/model_folder.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/models/checkpoint.hpp"
#include "stages/lib/models/row_model.hpp"
#include "stages/lib/models/torchscript.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/network/exported/archive.hpp"
#include "stages/lib/network/exported/exported_network.hpp"
#include "stages/lib/process/scheduler_config.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

ModelData from_diffusers(const fs::path& folder, const std::vector<int64_t>& shape) {
  Checkpoint checkpoint = Checkpoint::read(folder);
  json config = json::parse(checkpoint.unet_config);
  if (shape.size() == 3) config["sample_size"] = {shape[1], shape[2]};
  if (config["sample_size"].is_null())
    throw WrongShape("config.json has no sample_size to give the images' size.");
  ModelData model = unet_data(config.dump(), Weights(std::move(checkpoint.weights)));
  model.process = read_process(checkpoint.scheduler_config, model.shape);
  model.latent = checkpoint.latent;
  return model;
}

ModelData from_export(const fs::path& folder) {
  const std::string scheduler = Checkpoint::read_scheduler_config(folder);
  NamedTensors records = exported::read_archive(folder / "model.pt2");
  const auto signature = ExportedNetwork::signature_of("model.pt2", records);
  if (!signature.takes_time)
    throw std::invalid_argument("model.pt2 must be forward(x, t), and takes no tensor t");
  const Process process = read_process(scheduler, signature.shape);
  if (process.continuous && signature.takes_whole_time) {
    throw std::invalid_argument(
        "the scheduler's time is continuous, but model.pt2 takes a whole t; export it with t in "
        "float32");
  }
  return {.architecture = "exported",
          .config = "",
          .shape = signature.shape,
          .process = process,
          .weights = std::move(records),
          .inputs = signature.conditions};
}

ModelData from_rows(const fs::path& folder) try {
  BinaryFile file(folder / kRowConfigFile);
  const RowConfig config = json::parse(file.text(0, file.size()));
  NamedTensors weights = read_safetensors(folder / kRowWeightsFile);
  Weights checked(weights);
  const int64_t axes = weights.at("variances").numel();
  const int64_t width = c10::multiply_integers(config.row_shape);
  for (const auto& [name, shape] :
       std::map<std::string, std::vector<int64_t>>{{"variances", {axes}},
                                                   {"centre", {2, width}},
                                                   {"spread", {width}},
                                                   {"encoder", {width, axes}},
                                                   {"decoder", {axes, width}}})
    checked.buffer(name, at::empty(shape, at::kMeta));
  if (config.losses.size() != row_levels().size()) file.refuse("lacks a loss for some noise level");
  return {.architecture = kRowArchitecture,
          .config = json(config).dump(),
          .shape = {axes},
          .process = {},
          .weights = std::move(weights)};
} catch (const json::exception& error) {
  throw std::invalid_argument(
      fmt::format("{} is damaged: {}", (folder / kRowConfigFile).string(), error.what()));
} catch (const std::out_of_range&) {
  throw std::invalid_argument((folder / kRowWeightsFile).string() + " lacks 'variances'");
}

ModelData from_torchscript(const fs::path& folder, const FolderOptions& options) {
  const std::string scheduler = Checkpoint::read_scheduler_config(folder);
  BinaryFile file(folder / "model.pt");
  std::string script = file.text(0, file.size());
  std::vector<std::vector<int64_t>> shapes;
  if (!options.shape.empty()) shapes = {options.shape};
  if (options.shape.empty() && options.likely_shapes) shapes = options.likely_shapes();
  const std::vector<int64_t> shape =
      check_torchscript(script, shapes, read_process(scheduler, {1}));
  return {.architecture = "torchscript",
          .config = "",
          .shape = shape,
          .process = read_process(scheduler, shape),
          .weights = {},
          .script = std::move(script)};
}

Condition read_condition(const fs::path& path, std::optional<int64_t> label,
                         const ModelData& model) {
  Condition condition;
  for (const auto& [name, values] :
       fs::exists(path) ? read_safetensors(path, true) : NamedTensors()) {
    const auto [input, rows] = match_condition(model.inputs, name, values);
    if (rows.size(0) != 1)
      throw std::invalid_argument(
          fmt::format("{} must hold one condition, and not {}", path.string(), rows.size(0)));
    condition[input] = rows[0];
  }
  if (label) {
    const auto [input, rows] = match_condition(model.inputs, "class", at::full({}, *label));
    condition[input] = rows[0];
  }
  return condition;
}

AutoencoderData read_autoencoder(const fs::path& folder, const std::vector<int64_t>& code_shape) {
  const bool has_encoder = fs::exists(folder / "encoder.pt2");
  if (has_encoder != fs::exists(folder / "decoder.pt2"))
    throw std::invalid_argument(folder.string() + " needs both an encoder.pt2 and a decoder.pt2");
  if (!has_encoder) return {};
  AutoencoderData data{.image_shape = {},
                       .encoder = exported::read_archive(folder / "encoder.pt2"),
                       .decoder = exported::read_archive(folder / "decoder.pt2")};
  const auto encoder = ExportedNetwork::signature_of("encoder.pt2", data.encoder);
  const auto decoder = ExportedNetwork::signature_of("decoder.pt2", data.decoder);
  if (encoder.takes_time || decoder.takes_time)
    throw std::invalid_argument("encoder.pt2 and decoder.pt2 must each take one tensor");
  if (decoder.shape != code_shape) {
    throw std::invalid_argument(fmt::format(
        "decoder.pt2 takes codes of shape {}, but the model's have {}", decoder.shape, code_shape));
  }
  data.image_shape = encoder.shape;
  return data;
}

}  // namespace

ModelData read_model_folder(const fs::path& folder, const FolderOptions& options) {
  if (fs::exists(folder / kRowConfigFile)) return from_rows(folder);
  ModelData model;
  switch (Checkpoint::kind_of(folder)) {
    case Checkpoint::Kind::exported:
      model = from_export(folder);
      break;
    case Checkpoint::Kind::diffusers:
      model = from_diffusers(folder, options.shape);
      break;
    case Checkpoint::Kind::torchscript:
      model = from_torchscript(folder, options);
  }
  if (!options.shape.empty() && options.shape != model.shape)
    throw std::invalid_argument(fmt::format("`shape` does not fit the model's, {}", model.shape));
  model.usual_condition = read_condition(folder / "condition.safetensors", options.label, model);
  model.null_condition =
      read_condition(folder / "null_condition.safetensors", options.null_label, model);
  model.autoencoder = read_autoencoder(folder, model.shape);
  model.latent = model.latent || !model.autoencoder.image_shape.empty();
  return model;
}

ModelData unet_data(const std::string& config_text, Weights weights) {
  const UNetConfig config = UNetConfig::parse(config_text);
  std::ignore = UNet(config, weights);
  // Without its metadata and layout, so that saving a checkpoint again gives the same model.
  json options = json::parse(config_text);
  std::erase_if(options.get_ref<json::object_t&>(),
                [](const auto& entry) { return entry.first.starts_with('_'); });
  ModelData model{.architecture = "unet",
                  .config = options.dump(),
                  .shape = {config.channels, config.height, config.width},
                  .process = {},
                  .weights = weights.tensors()};
  if (config.classes > 0) model.inputs = {{.name = "class", .is_whole = true}};
  return model;
}

}  // namespace dgprobe
