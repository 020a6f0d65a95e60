#include "stages/lib/diffusion/checkpoint.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/safetensors.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestConfig = 16 << 20;
constexpr const char* kWeights = "diffusion_pytorch_model.safetensors";

fs::path find(const fs::path& folder, const char* subfolder, const char* name,
              const char* hint = "") {
  for (const fs::path& path : {folder / subfolder / name, folder / name}) {
    if (fs::is_regular_file(path)) return path;
  }
  throw std::invalid_argument(
      fmt::format("{} has neither {}/{} nor {}{}", folder.string(), subfolder, name, name, hint));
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

}  // namespace

std::string Checkpoint::read_scheduler_config(const fs::path& folder) {
  return read_config(find(folder, "scheduler", "scheduler_config.json",
                          "; a model's folder needs its scheduler too"));
}

bool Checkpoint::is_torchscript(const fs::path& folder) {
  return fs::is_regular_file(folder / "model.pt") && !fs::exists(folder / kWeights) &&
         !fs::exists(folder / "unet" / kWeights);
}

Checkpoint Checkpoint::read(const fs::path& folder) {
  Checkpoint checkpoint;
  checkpoint.unet_config = read_config(find(folder, "unet", "config.json"));
  checkpoint.scheduler_config = read_scheduler_config(folder);
  const fs::path weights =
      find(folder, "unet", kWeights, "; diffusers' save_pretrained writes one from other formats");
  for (auto& [name, tensor] : read_safetensors(weights))
    checkpoint.weights[current_name(name)] = tensor;
  return checkpoint;
}

}  // namespace dgprobe
