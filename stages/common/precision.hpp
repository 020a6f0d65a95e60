#pragma once

#include <memory>

#include "stages/common/declare.hpp"
#include "stages/lib/network/kernels/winograd.hpp"

namespace dgprobe {

inline Param precision_param() {
  return inherited(choice("precision", {"fp32", "bf16"},
                          "That of a sampled trace's tangent passes. The point is always "
                          "linearised in fp32."));
}

/// Hold the result while making passes that may round as the node's `precision` says.
inline std::unique_ptr<Bf16Products> use_precision(const Context& context) {
  if (context.text("precision") == "fp32") return nullptr;
  if (context.device() != "cpu") throw InputError("--precision bf16 is for --device cpu");
  return std::make_unique<Bf16Products>();
}

/// Refuses a precision that the machine lacks before any node runs.
inline Json inspect_precision(const Context& context) {
  use_precision(context);
  return Json::object();
}

}  // namespace dgprobe
