#include "stages/lib/diffusion/checkpoint.hpp"

#include <fmt/ranges.h>

#include <array>
#include <stdexcept>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/formats/state_dict.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestConfig = 16 << 20;

/// In the order of `Checkpoint::files`.
enum Part : std::uint8_t { kConfig, kScheduler, kWeights };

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
  throw std::invalid_argument(fmt::format("{} has neither {}{}", folder.string(),
                                          fmt::join(Checkpoint::files()[part], " nor "), hint));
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

std::vector<std::vector<std::string>> Checkpoint::files() {
  return {{"unet/config.json", "config.json"},
          {"scheduler/scheduler_config.json", "scheduler_config.json"},
          {"unet/diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.safetensors",
           "unet/diffusion_pytorch_model.bin", "diffusion_pytorch_model.bin"}};
}

std::string Checkpoint::read_scheduler_config(const fs::path& folder) {
  return read_config(find(folder, kScheduler, "; a model's folder needs its scheduler too"));
}

bool Checkpoint::is_torchscript(const fs::path& folder) {
  return fs::is_regular_file(folder / "model.pt") &&
         look_for(folder, kWeights).extension() != ".safetensors";
}

Checkpoint Checkpoint::read(const fs::path& folder) {
  Checkpoint checkpoint;
  checkpoint.unet_config = read_config(find(folder, kConfig));
  checkpoint.scheduler_config = read_scheduler_config(folder);
  const fs::path weights = find(folder, kWeights);
  for (auto& [name, tensor] :
       weights.extension() == ".bin" ? read_state_dict(weights) : read_safetensors(weights))
    checkpoint.weights[current_name(name)] = tensor;
  return checkpoint;
}

}  // namespace dgprobe
