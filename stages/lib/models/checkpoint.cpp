#include "stages/lib/models/checkpoint.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/config_reader.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/formats/state_dict.hpp"
#include "stages/lib/process/continuous_time.hpp"
#include "stages/lib/process/scheduler_class.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestConfig = 16 << 20;

/// In the order of `Checkpoint::files`.
enum Part : std::uint8_t { kConfig, kScheduler, kWeights };

constexpr std::string_view kWayIn =
    "dgprobe reads a diffusers UNet2DModel as it is. Another pipeline takes a --prompt, which may "
    "be '', and the Python package; see docs/python.md. For any other network, save its "
    "torch.export.export as model.pt2 in a new folder, beside a diffusers scheduler; see "
    "docs/export.md, or docs/models.md for torch.jit.trace";

/// Empty if it is nowhere. As in diffusers, a part that has a folder is not looked for outside it.
fs::path look_for(const fs::path& folder, Part part) {
  const std::vector<std::string> places = Checkpoint::files()[part];
  const fs::path own = fs::path(places.front()).parent_path();
  const bool has_own = fs::is_directory(folder / own);
  for (const fs::path place : places) {
    if (fs::is_regular_file(folder / place) && (!has_own || place.parent_path() == own))
      return folder / place;
  }
  return {};
}

fs::path find(const fs::path& folder, Part part, const std::string& lack) {
  fs::path path = look_for(folder, part);
  if (path.empty()) throw std::invalid_argument(fmt::format("{} has no {}", folder.string(), lack));
  return path;
}

std::string read_config(const fs::path& path) {
  BinaryFile file(path);
  if (file.size() > kLargestConfig) file.refuse("is too large for a configuration");
  return file.text(0, file.size());
}

/// The class of one of a pipeline's parts, or empty. A part that is left out is [null, null].
std::string class_of(ConfigReader& pipeline, const std::string& part) {
  const nlohmann::json entry = pipeline.raw(part, nullptr);
  return entry.is_array() && entry.size() == 2 && entry[1].is_string() ? entry[1].get<std::string>()
                                                                       : "";
}

/// Empty for a folder that is not a pipeline.
ConfigReader read_pipeline(const fs::path& folder) {
  const fs::path path = folder / "model_index.json";
  return {path.filename(), fs::is_regular_file(path) ? read_config(path) : "{}"};
}

std::string read_unet_config(const fs::path& folder, ConfigReader& pipeline) {
  const std::string other_network = fmt::format("is not supported. {}", kWayIn);
  if (look_for(folder, kConfig).empty() && !class_of(pipeline, "transformer").empty())
    pipeline.refuse("transformer", other_network);
  const fs::path path =
      find(folder, kConfig, fmt::format("unet/config.json, config.json or model.pt2. {}", kWayIn));
  ConfigReader config("config.json", read_config(path));
  if (config.raw("_class_name", "UNet2DModel") != "UNet2DModel")
    config.refuse("_class_name", other_network);
  return config.text();
}

std::string current_name(std::string name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kRenamed{
      {{".query.", ".to_q."},
       {".key.", ".to_k."},
       {".value.", ".to_v."},
       {".proj_attn.", ".to_out.0."}}};
  for (const auto& [before, now] : kRenamed) {
    if (const size_t at = name.find(before); at != std::string::npos)
      name.replace(at, before.size(), now);
  }
  return name;
}

/// The index of a sharded checkpoint names the file of each weight.
std::set<fs::path> weight_files(const fs::path& path) {
  if (path.extension() != ".json") return {path};
  ConfigReader index(path.string(), read_config(path));
  std::set<fs::path> shards;
  for (const auto& [weight, file] :
       index.get<std::map<std::string, std::string>>("weight_map", {})) {
    if (file.starts_with('.') || file.contains('/'))
      index.refuse("weight_map", "names a file in another folder");
    shards.insert(path.parent_path() / file);
  }
  return shards;
}

}  // namespace

std::vector<std::vector<std::string>> Checkpoint::files() {
  std::vector<std::string> weights;
  for (const char* folder : {"unet/", ""}) {
    // diffusers reads a variant, or the shards of a .bin, only when it is asked to.
    for (const char* variant : {"", ".fp16", ".bf16"}) {
      for (const char* ending :
           {".safetensors.index{}.json", "{}.safetensors", "{}.bin", ".bin.index{}.json"}) {
        weights.push_back(fmt::format("{}diffusion_pytorch_model{}", folder,
                                      fmt::format(fmt::runtime(ending), variant)));
      }
    }
  }
  return {{"unet/config.json", "config.json"},
          {"scheduler/scheduler_config.json", "scheduler_config.json"},
          weights,
          {"model_index.json", "unet/config.json", "config.json"}};
}

std::string Checkpoint::read_scheduler_config(const fs::path& folder) {
  // A pipeline gives the file to the class that it lists, whichever class wrote it.
  ConfigReader pipeline = read_pipeline(folder);
  const std::string listed = class_of(pipeline, "scheduler");
  if (!listed.empty()) check_scheduler_class(pipeline, "scheduler", listed);
  std::string lack =
      "scheduler_config.json; a model's folder needs its scheduler too. Save the one that it was "
      "trained with, as in diffusers.DDPMScheduler(…).save_pretrained(folder)";
  if (kind_of(folder) == Kind::torchscript) lack += fmt::format(".\n{}", kWayIn);
  std::string text = read_config(find(folder, kScheduler, lack));
  const auto own = ConfigReader("scheduler_config.json", text).get<std::string>("_class_name", "");
  if (!listed.empty() && has_continuous_time(listed) && !has_continuous_time(own))
    pipeline.refuse("scheduler", "has another process than the class in scheduler_config.json");
  return text;
}

Checkpoint::Kind Checkpoint::kind_of(const fs::path& folder) {
  if (fs::is_regular_file(folder / "model.pt2")) return Kind::exported;
  return fs::is_regular_file(folder / "model.pt") && look_for(folder, kWeights).empty()
             ? Kind::torchscript
             : Kind::diffusers;
}

Checkpoint Checkpoint::read(const fs::path& folder) {
  ConfigReader pipeline = read_pipeline(folder);
  Checkpoint checkpoint;
  checkpoint.unet_config = read_unet_config(folder, pipeline);
  checkpoint.scheduler_config = read_scheduler_config(folder);
  checkpoint.latent = !class_of(pipeline, "vae").empty() || !class_of(pipeline, "vqvae").empty();
  const fs::path weights =
      find(folder, kWeights,
           "diffusion_pytorch_model.safetensors or .bin beside the UNet's config.json. To use a "
           "state dict, load it into the UNet2DModel in Python, and call save_pretrained");
  for (const fs::path& file : weight_files(weights)) {
    for (auto& [name, tensor] :
         file.extension() == ".bin" ? read_state_dict(file) : read_safetensors(file))
      checkpoint.weights[current_name(name)] = tensor;
  }
  return checkpoint;
}

}  // namespace dgprobe
