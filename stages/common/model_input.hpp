// A node's `model` and `points` inputs.
#pragma once

#include <memory>

#include "stages/common/declare.hpp"
#include "stages/lib/models/model.hpp"

namespace dgprobe {

/// A worker keeps the last one loaded.
std::shared_ptr<const Model> model_of(const Context& context);
Point point_of(const Context& context);

/// With the batch that the node was granted.
Denoiser denoiser_of(const Context& context, const Model& model, const Point& point,
                     double guidance);

inline Param guidance_param() {
  return inherited(real("guidance", 0,
                        "w in (1 + w)·ε(x | condition) − w·ε(x). For a model without conditions, "
                        "the last term is zero."));
}

}  // namespace dgprobe
