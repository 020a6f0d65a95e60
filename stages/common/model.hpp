#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "stages/common/declare.hpp"
#include "stages/lib/process/scheduler_config.hpp"

namespace dgprobe {

/// A data point, in the model's shape and units.
struct Point {
  Tensor x;
  std::string class_name;  ///< Empty unless the data has classes.

  /// The node's `points` input.
  static Point of(const Context& context);
};

/// A model that is ready to run, whatever its architecture.
struct Model {
  std::vector<int64_t> shape;
  SchedulerConfig scheduler;
  /// Only a conditioned model looks at the point.
  std::function<std::shared_ptr<const Network>(const Point&)> network;
  /// Its points are pixels, and not vectors, clouds or an autoencoder's codes.
  bool takes_images = false;
  /// The other branch of classifier-free guidance, if it is not zero.
  std::shared_ptr<const Network> unconditional{};

  /// The node's `model` input. A worker keeps the last one loaded.
  static std::shared_ptr<const Model> of(const Context& context);

  [[nodiscard]] bool fits(at::IntArrayRef point_shape) const;
  /// With the node's `guidance`.
  [[nodiscard]] Denoiser denoiser(const Context& context, const Point& point) const {
    return denoiser(context, point, context.real("guidance"));
  }
  [[nodiscard]] Denoiser denoiser(const Context& context, const Point& point, double w) const;
};

inline Param guidance_param() {
  return inherited(real(
      "guidance", 0,
      "w in (1 + w)·ε(x | class) − w·ε(x). For a model without classes, the last term is zero."));
}

}  // namespace dgprobe
