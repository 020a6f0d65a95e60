#pragma once

#include <memory>

#include "stages/lib/network/network.hpp"
#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// What a network's output means: the noise, v = a·ε − σ·x₀, or the clean sample.
enum class Prediction : std::uint8_t { noise, v, sample };

class Linearization;

/// The predicted noise ε(x, t), whatever the network's architecture, output and device.
///
/// Points are the rows of a [B, D] tensor on the CPU, for any B. Passes are counted, and an output
/// that is not finite throws std::range_error.
class Denoiser {
 public:
  struct Options {
    Prediction prediction = Prediction::noise;
    /// w in (1 + w)·ε: classifier-free guidance whose unconditional branch is zero.
    double guidance = 0;
    /// If not 0, the most points in a pass, where memory allows fewer than the network would take.
    int64_t batch = 0;
  };

  Denoiser(std::shared_ptr<const Network> network, Schedule schedule, Options options)
      : network_(std::move(network)), schedule_(std::move(schedule)), options_(options) {}

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

  [[nodiscard]] Tensor noise(const Tensor& x, int64_t t) const;
  /// Tweedie's projection, (x − σ_t·ε)/a_t (Eq. 13).
  [[nodiscard]] Tensor project(const Tensor& x, int64_t t) const;
  /// The same, for a caller that has `epsilon` = ε(x, t) already.
  [[nodiscard]] Tensor project(const Tensor& x, int64_t t, const Tensor& epsilon) const;
  /// False only at the last timestep of a schedule that leaves no signal.
  [[nodiscard]] bool can_project(int64_t t) const {
    return schedule_.a(t) > 0 ||
           (options_.prediction != Prediction::noise && options_.guidance == 0);
  }
  /// The passes that one point or vector costs.
  [[nodiscard]] int64_t branches() const { return network_->traits.branches; }
  /// Runs the network once at the point x [1, D]. The result must not outlive this denoiser.
  [[nodiscard]] Linearization linearize(const Tensor& x, int64_t t) const;
  /// ε and Jᵀε, the gradient of ½‖ε‖², at each point.
  [[nodiscard]] std::pair<Tensor, Tensor> noise_and_energy_gradient(const Tensor& x,
                                                                    int64_t t) const;

 private:
  friend class Linearization;

  /// Turns the network's `output` for `input` into ε. The map is linear, so it also turns the
  /// network's derivatives into those of ε.
  [[nodiscard]] Tensor to_noise(const Tensor& output, const Tensor& input, int64_t t) const;
  /// Applies `pass` to the rows, in batches on the network's device, and adds them to `count`.
  template <class Pass>
  Tensor in_batches(const Tensor& rows, int64_t& count, const Pass& pass) const;

  std::shared_ptr<const Network> network_;
  Schedule schedule_;
  Options options_;
};

/// J = ∂ε/∂x at one point.
class Linearization final : public LinearOperator {
 public:
  Linearization(const Denoiser& denoiser, const Tensor& x, int64_t t);

  /// ε at the point.
  [[nodiscard]] const Tensor& noise() const { return noise_; }

  [[nodiscard]] int64_t dimension() const override { return noise_.size(1); }
  [[nodiscard]] int64_t block_size() const override;
  [[nodiscard]] Tensor apply(const Tensor& vectors) const override;
  [[nodiscard]] Tensor apply_transposed(const Tensor& vectors) const override;

 private:
  const Denoiser& denoiser_;
  int64_t t_;
  std::unique_ptr<Jacobian> jacobian_;
  Tensor noise_;
};

}  // namespace dgprobe
