#pragma once

#include <nlohmann/json.hpp>

#include "stages/lib/models/mlp.hpp"

namespace dgprobe {

/// The `config` of a model whose architecture is "mlp".
struct MlpConfig {
  int64_t dimension = 0;
  std::vector<int64_t> hidden;
  int64_t frequencies = 0;
  std::vector<std::string> classes{};

  [[nodiscard]] Mlp::Options options() const {
    return {.dimension = dimension,
            .hidden = hidden,
            .frequencies = frequencies,
            .classes = std::ssize(classes)};
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(MlpConfig, dimension, hidden, frequencies, classes)
};

}  // namespace dgprobe
