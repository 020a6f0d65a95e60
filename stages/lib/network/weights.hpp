#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

using NamedTensors = std::map<std::string, Tensor>;

/// Where an architecture gets its parameters: from a checkpoint, or fresh for training. Either way
/// it asks for each by name and shape.
class Weights {
 public:
  struct Affine {
    Tensor weight;
    Tensor bias;  ///< May be undefined.
  };

  explicit Weights(NamedTensors stored, at::Device device = at::kCPU)
      : tensors_(std::move(stored)), device_(device) {}
  /// Makes each parameter when it is first asked for, as PyTorch's layers do by default.
  explicit Weights(Random random, at::Device device = at::kCPU)
      : random_(std::move(random)), device_(device) {}

  /// `name`.weight of shape [outputs, inputs, ...], and `name`.bias.
  Affine affine(const std::string& name, at::IntArrayRef shape, bool with_bias = true);
  /// The scale and shift of a normalisation.
  Affine scale_and_shift(const std::string& name, int64_t channels);
  /// A tensor that is not trained, and that starts as `fresh`.
  Tensor buffer(const std::string& name, const Tensor& fresh);

  /// A matrix that is not trained, and that starts as N(0, 1).
  Tensor normal_buffer(const std::string& name, int64_t rows, int64_t columns);

  /// Refuses a checkpoint with tensors that were never asked for: it is of another architecture.
  void check_all_used() const;

  [[nodiscard]] const NamedTensors& tensors() const { return tensors_; }
  /// The same, in the order of their names. Fresh ones require gradients, other than buffers.
  [[nodiscard]] std::vector<Tensor> all() const;
  [[nodiscard]] at::Device device() const { return device_; }

 private:
  template <class Make>
  Tensor get(const std::string& name, at::IntArrayRef shape, bool trained, const Make& make);

  NamedTensors tensors_;
  std::set<std::string> used_;
  std::optional<Random> random_;
  at::Device device_;
};

}  // namespace dgprobe
