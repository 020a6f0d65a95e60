#pragma once

#include <memory>
#include <vector>

#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/network.hpp"
#include "stages/lib/network/weights.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// A stack of ConcatSquash layers with SiLU that predicts the noise. Its context is u = ln σ + 2.3,
/// sin u, cos u, and a one-hot class.
class Mlp {
 public:
  struct Options {
    /// The coordinates that it maps at a time. A longer input is a cloud of such points.
    int64_t dimension = 0;
    std::vector<int64_t> hidden;
    /// Fixed N(0, 2²) frequencies, whose sines and cosines join the input.
    int64_t frequencies = 0;
    int64_t classes = 0;
  };

  Mlp(const Options& options, Weights& weights, const Schedule& schedule);

  /// ε for flat points x [B, D], each with its own timestep and class.
  [[nodiscard]] Tensor predict(const Tensor& x, const Tensor& t, const Tensor& classes) const;
  [[nodiscard]] std::shared_ptr<const Network> given(int64_t class_index) const;

 private:
  [[nodiscard]] Tensor context(const Tensor& t, const Tensor& classes) const;

  Options options_;
  at::Device device_;
  Tensor levels_;  ///< [T, 3]: u, sin u and cos u.
  std::shared_ptr<LayerGraph> graph_ = std::make_shared<LayerGraph>();
};

}  // namespace dgprobe
