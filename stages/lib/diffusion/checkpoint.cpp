#include "stages/lib/diffusion/checkpoint.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "stages/lib/diffusion/config_reader.hpp"
#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/formats/state_dict.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestConfig = 16 << 20;

/// In the order of `Checkpoint::files`.
enum Part : std::uint8_t { kConfig, kScheduler, kWeights, kPipeline };

/// Empty if it is nowhere.
fs::path look_for(const fs::path& folder, Part part) {
  const std::vector<std::string> places = Checkpoint::files()[part];
  for (const std::string& place : places) {
    if (fs::is_regular_file(folder / place)) return folder / place;
  }
  return {};
}

fs::path find(const fs::path& folder, Part part, const char* hint = "") {
  fs::path path = look_for(folder, part);
  if (!path.empty()) return path;
  const std::vector<std::string> places = Checkpoint::files()[part];
  throw std::invalid_argument(
      fmt::format("{} has neither {} nor {}{}", folder.string(), places[0], places[1], hint));
}

std::string read_config(const fs::path& path) {
  BinaryFile file(path);
  if (file.size() > kLargestConfig) file.refuse("is too large for a configuration");
  return file.text(0, file.size());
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
    if (file.starts_with('.') || file.find('/') != std::string::npos)
      index.refuse("weight_map", "names a file in another folder");
    shards.insert(path.parent_path() / file);
  }
  return shards;
}

}  // namespace

std::vector<std::vector<std::string>> Checkpoint::files() {
  std::vector<std::string> weights;
  for (const char* variant : {"", ".fp16", ".bf16"}) {
    for (const char* type : {"safetensors", "bin"}) {
      for (const std::string& ending :
           {fmt::format("{}.{}", variant, type), fmt::format(".{}.index{}.json", type, variant)}) {
        for (const char* folder : {"unet/", ""})
          weights.push_back(fmt::format("{}diffusion_pytorch_model{}", folder, ending));
      }
    }
  }
  return {{"unet/config.json", "config.json"},
          {"scheduler/scheduler_config.json", "scheduler_config.json"},
          weights,
          {"model_index.json", "unet/config.json", "config.json"}};
}

std::string Checkpoint::read_scheduler_config(const fs::path& folder) {
  return read_config(find(folder, kScheduler, "; a model's folder needs its scheduler too"));
}

bool Checkpoint::is_torchscript(const fs::path& folder) {
  return fs::is_regular_file(folder / "model.pt") &&
         look_for(folder, kWeights).filename().string().find(".safetensors") == std::string::npos;
}

Checkpoint Checkpoint::read(const fs::path& folder) {
  Checkpoint checkpoint;
  checkpoint.unet_config = read_config(find(folder, kConfig));
  checkpoint.scheduler_config = read_scheduler_config(folder);
  const fs::path pipeline = find(folder, kPipeline);
  const ConfigReader parts(pipeline.filename(), read_config(pipeline));
  checkpoint.latent = parts.has("vae") || parts.has("vqvae");
  for (const fs::path& file :
       weight_files(find(folder, kWeights, ", nor weights in another form"))) {
    for (auto& [name, tensor] :
         file.extension() == ".bin" ? read_state_dict(file) : read_safetensors(file))
      checkpoint.weights[current_name(name)] = tensor;
  }
  return checkpoint;
}

}  // namespace dgprobe
