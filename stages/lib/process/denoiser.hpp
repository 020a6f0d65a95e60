#pragma once

#include <memory>

#include "stages/lib/network/network.hpp"
#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

class Linearization;

/// The predicted noise ε(x) at any noise level, whatever the network's architecture, output and
/// device.
///
/// Points are the rows of a [B, D] tensor, for any B, and results are on the points' device. Passes
/// are counted, and an output that is not finite throws std::range_error.
class Denoiser {
 public:
  struct Options {
    /// w in (1 + w)·ε: classifier-free guidance whose unconditional branch is zero.
    double guidance = 0;
    /// If not 0, the most points in a pass, where memory allows fewer than the network would take.
    int64_t batch = 0;
  };

  /// Both are in the precision of the points.
  struct Denoised {
    Tensor noise;
    /// Tweedie's projection, (x − σ·ε)/a (Eq. 13).
    Tensor sample;
  };

  Denoiser(std::shared_ptr<const Network> network, Process process, Options options)
      : network_(std::move(network)), process_(std::move(process)), options_(options) {}

  [[nodiscard]] const Process& process() const { return process_; }

  [[nodiscard]] at::Device device() const { return network_->traits.device; }

  [[nodiscard]] Tensor noise(const Tensor& x, const NoiseLevel& level) const;
  /// Throws unless `can_denoise`.
  [[nodiscard]] Denoised denoise(const Tensor& x, const NoiseLevel& level) const;
  /// False only if no signal is left, and the network predicts nothing but the noise.
  [[nodiscard]] bool can_denoise(const NoiseLevel& level) const {
    return level.a > 0 || (level.of_sample != 0 && options_.guidance == 0);
  }
  /// The passes that one point or vector costs.
  [[nodiscard]] int64_t branches() const { return network_->traits.branches; }
  /// Runs the network once at the point x [1, D]. The result must not outlive this denoiser.
  [[nodiscard]] Linearization linearize(const Tensor& x, const NoiseLevel& level) const;
  /// ε and Jᵀε, the gradient of ½‖ε‖², at each point.
  [[nodiscard]] std::pair<Tensor, Tensor> noise_and_energy_gradient(const Tensor& x,
                                                                    const NoiseLevel& level) const;

 private:
  friend class Linearization;

  /// Turns the network's `output` for c_in·`input` into ε. The map is linear, so it also turns the
  /// network's derivatives into those of ε.
  [[nodiscard]] Tensor to_noise(const Tensor& output, const Tensor& input,
                                const NoiseLevel& level) const;
  /// Applies `pass` to the rows, in batches on the network's device, and adds them to `count`.
  template <class Pass>
  Tensor in_batches(const Tensor& rows, int64_t& count, const NoiseLevel& level,
                    const Pass& pass) const;

  std::shared_ptr<const Network> network_;
  Process process_;
  /// Its batch shrinks if the device runs out of memory.
  mutable Options options_;
};

/// J = ∂ε/∂x at one point.
class Linearization final : public LinearOperator {
 public:
  Linearization(const Denoiser& denoiser, const Tensor& x, const NoiseLevel& level);

  /// ε at the point.
  [[nodiscard]] const Tensor& noise() const { return noise_; }

  [[nodiscard]] int64_t dimension() const override { return noise_.size(1); }
  [[nodiscard]] int64_t block_size() const override;
  [[nodiscard]] at::Device device() const override { return denoiser_.device(); }
  [[nodiscard]] Tensor apply(const Tensor& vectors) const override;
  [[nodiscard]] Tensor apply_transposed(const Tensor& vectors) const override;

 private:
  const Denoiser& denoiser_;
  NoiseLevel level_;
  std::unique_ptr<Jacobian> jacobian_;
  Tensor noise_;
};

}  // namespace dgprobe
