// The options that several estimators share. Each follows the experiment's parameter of its name,
// so that a recipe sets them once.
#pragma once

#include <vector>

#include "stages/common/declare.hpp"
#include "stages/lib/numerics/sampling.hpp"

namespace dgprobe {

inline Param exact_param(int64_t fallback = 16) {
  return inherited(count("exact_up_to", fallback,
                         "A Jacobian, or its blocks, of up to this size is read whole.", 0, 8192));
}

/// Adds the parameters that ask for a smaller error.
inline std::vector<Param> targeted(std::vector<Param> params) {
  params.insert(
      params.end(),
      {
          inherited(count("max_samples", 0,
                          "If not 0, sampling goes on until the standard error meets its target. A "
                          "value that needs more than this many is `unresolved`.",
                          0)),
          inherited(
              real("target_error", 0.5, "The standard error to aim for, in dimensions,", 1e-9)),
          inherited(
              real("target_share", 0.02, "or this share of the dimension, if that is larger.")),
      });
  return params;
}

inline Target target_of(const Context& context) {
  return {.error = context.real("target_error"), .share = context.real("target_share")};
}

/// Adds the parameters of `sampling_options`.
inline std::vector<Param> sampled(std::vector<Param> params, std::string what) {
  params.push_back(count("samples", 16, std::move(what), 2));
  return targeted(std::move(params));
}

inline SamplingOptions sampling_options(const Context& context) {
  return {.samples = context.integer("samples"),
          .max_samples = context.integer("max_samples"),
          .target = target_of(context)};
}

}  // namespace dgprobe
