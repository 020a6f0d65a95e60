#pragma once

#include <memory>
#include <vector>

#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/network.hpp"
#include "stages/lib/network/weights.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// The point-cloud autoencoder of Luo and Hu (CVPR 2021): a PointNet gives a cloud's latent z, and
/// a denoiser moves each point by itself, given z and the noise level.
class LuoHu {
 public:
  LuoHu(Weights& weights, const Schedule& schedule);

  /// [B, N, 3] to [B, 256]. Training normalises by the batch, and updates the running statistics.
  [[nodiscard]] Tensor encode(const Tensor& clouds, bool training) const;
  /// ε for the flat clouds x [B, 3N], each with its own timestep and latent.
  [[nodiscard]] Tensor predict(const Tensor& x, const Tensor& t, const Tensor& z) const;
  /// The denoiser with z fixed at that of `cloud` [N, 3]. Its Jacobian has 3×3 blocks.
  [[nodiscard]] std::shared_ptr<const Network> given(const Tensor& cloud) const;

 private:
  struct NormedLinear {
    Weights::Affine linear;
    Weights::Affine norm;
    Tensor mean;
    Tensor variance;

    [[nodiscard]] Tensor operator()(const Tensor& x, bool training, bool rectify) const;
  };

  static std::vector<NormedLinear> stack(Weights& weights, const std::string& name,
                                         const std::vector<int64_t>& widths);

  at::Device device_;
  Tensor betas_;
  std::vector<NormedLinear> pointwise_;
  std::vector<NormedLinear> head_;
  Weights::Affine latent_;
  std::shared_ptr<LayerGraph> denoiser_ = std::make_shared<LayerGraph>();
};

}  // namespace dgprobe
