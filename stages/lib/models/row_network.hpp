#pragma once

#include <memory>

#include "stages/lib/network/layer.hpp"
#include "stages/lib/network/network.hpp"
#include "stages/lib/network/weights.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// The denoiser that is trained on a user's rows, as codes whose axes have the variances λ. It is
/// the exact one of a Gaussian, plus a residual MLP F for what that misses. At y = x₀ + s·n,
///
///     ε = s·y/(λ + s²) + g(s)·√(λ/(λ + s²))·F(y/√(mean λ + s²), s),
///
/// where the gain g is learned for each axis.
class RowNetwork {
 public:
  /// The range of s that it is trained on, in which it tells each octave apart.
  static constexpr double kFinest = 0.01;
  static constexpr int64_t kOctaves = 7;
  static constexpr int64_t kWidth = 128;
  static constexpr size_t kBlocks = 3;
  /// The gains must cross several octaves at the rate of the other weights.
  static constexpr float kGainRate = 4;

  /// The matrices of F, as views of one that has `kWidth` columns, which Adam takes in one call.
  /// Each is [inputs, outputs].
  struct Layers {
    Layers(const Tensor& all, int64_t axes);

    Tensor first;
    Tensor of_octaves;
    std::array<Tensor, kBlocks> in;
    std::array<Tensor, kBlocks> out;
    Tensor last;
  };

  /// What depends only on s. Each has a row for each point, or one for all.
  struct Scales {
    Tensor octaves;  ///< The weights that interpolate between octaves.
    Tensor input;
    Tensor skip;
    Tensor output;  ///< Without the gain.
  };

  /// A forward pass, with what its derivatives need.
  struct Pass {
    Tensor noise;  ///< ε.
    Scales scales;
    Tensor gain;  ///< With `scales.output`.
    Tensors slopes;
  };

  RowNetwork(Weights& weights, const Tensor& variances);

  /// For s [B, 1].
  [[nodiscard]] Scales scales(const Tensor& s) const;
  /// Autograd records it, unless that is off.
  [[nodiscard]] Pass forward(const Tensor& y, const Scales& at) const;
  [[nodiscard]] Tensor tangent(const Pass& pass, const Tensor& v) const;
  [[nodiscard]] Tensor adjoint(const Pass& pass, const Tensor& u) const;

  [[nodiscard]] const Tensor& layers() const { return all_layers_; }
  [[nodiscard]] const Tensor& log_gains() const { return log_gains_; }

  /// As a predictor of the noise in x = a·x₀ + σ·n, for the timesteps of a schedule.
  [[nodiscard]] std::shared_ptr<const Network> on(const Schedule& schedule) const;

 private:
  Tensor variances_;
  Tensor all_layers_;
  Tensor log_gains_;  ///< [octaves, axes], over `kGainRate`.
  Layers layers_;
};

}  // namespace dgprobe
