#pragma once

#include <functional>
#include <memory>
#include <set>

#include "stages/lib/models/autoencoder.hpp"
#include "stages/lib/models/model_folder.hpp"
#include "stages/lib/models/point.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// A model that is ready to run, whatever its architecture.
class Model {
 public:
  /// What running it takes, for a UNet or an exported or scripted network.
  struct Size {
    Network::Traits traits{};
    int64_t largest_layer = 0;  ///< The values in it, for one point.
    int64_t weight_bytes = 0;
  };

  explicit Model(ModelData data, at::Device device = at::kCPU);
  static Model load(const std::filesystem::path& folder, const FolderOptions& options = {},
                    at::Device device = at::kCPU) {
    return Model(read_model_folder(folder, options), device);
  }

  [[nodiscard]] const std::vector<int64_t>& shape() const { return data_.shape; }
  [[nodiscard]] bool fits(at::IntArrayRef point_shape) const;
  [[nodiscard]] const Process& process() const { return data_.process; }
  /// Its points are pixels, and not vectors, clouds or an autoencoder's codes.
  [[nodiscard]] bool takes_images() const { return shape().size() == 3 && !data_.latent; }
  /// Its network is made from the point that is probed, so no two points share one.
  [[nodiscard]] bool reads_the_point() const { return data_.architecture == "luo_hu"; }
  /// Null unless it has one.
  [[nodiscard]] const Autoencoder* autoencoder() const { return autoencoder_.get(); }
  [[nodiscard]] const Size& size() const { return size_; }
  /// The operations of an exported graph that have LibTorch's derivatives and not ours, or "all".
  [[nodiscard]] const std::set<std::string>& fallbacks() const { return fallbacks_; }

  /// Guidance gives (1 + w)·ε(x | condition) − w·ε(x | null condition). For a model that takes no
  /// condition, the last term is zero.
  [[nodiscard]] Denoiser denoiser(const Point& point = {}, Denoiser::Options options = {}) const;

 private:
  void build_unet(at::Device device);
  void build_exported(at::Device device);
  void build_own(at::Device device);

  /// Without its weights.
  ModelData data_;
  std::function<std::shared_ptr<const Network>(const Point&)> network_;
  std::shared_ptr<const Autoencoder> autoencoder_;
  Size size_;
  std::set<std::string> fallbacks_;
};

}  // namespace dgprobe
