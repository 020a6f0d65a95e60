#pragma once

#include <vector>

#include "stages/common/declare.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

/// Adds `seed` and `stream`.
inline std::vector<Param> seeded(std::vector<Param> params) {
  params.push_back(
      {.name = "seed", .fallback = 0, .doc = "The root of every random draw.", .inherits = true});
  params.push_back({.name = "stream",
                    .type = Type::text,
                    .fallback = "main",
                    .doc = "Another name gives independent draws."});
  return params;
}

/// For draws that several stages must agree on.
inline Random shared_random(const Context& context) {
  return Random(static_cast<uint64_t>(context.integer("seed"))).split(context.text("stream"));
}

inline Random stage_random(const Context& context) {
  return shared_random(context).split(context.stage());
}

}  // namespace dgprobe
