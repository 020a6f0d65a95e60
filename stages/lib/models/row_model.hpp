// A model that was trained on a user's rows. Its architecture is "rows", and its weights hold its
// `Coordinates` beside those of its `RowNetwork`. It holds none of the rows.
#pragma once

#include <nlohmann/json.hpp>

#include "stages/lib/models/model_data.hpp"

namespace dgprobe {

constexpr const char* kRowArchitecture = "rows";
/// The files of its folder.
constexpr const char* kRowConfigFile = "row_model.json";
constexpr const char* kRowWeightsFile = "row_model.safetensors";

/// The mean of ‖n − ε‖² at one noise level. For an ideal denoiser that is the dimension there.
struct LevelLoss {
  double sigma = 0;
  double training = 0;
  double held_out = 0;
  double standard_error = 0;  ///< Of their difference.

  /// The network knows its own rows much better than others.
  [[nodiscard]] bool is_memorised() const {
    return held_out > (1.25 * training) + 0.25 + (3 * standard_error);
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(LevelLoss, sigma, training, held_out, standard_error)
};

/// Its `config`.
struct RowConfig {
  std::vector<int64_t> row_shape;
  std::vector<std::string> columns;  ///< Their names, if they had any.
  int64_t rows = 0;                  ///< The distinct ones.
  int64_t steps = 0;
  std::vector<LevelLoss> losses{};  ///< At each of `row_levels`.

  /// The means over the levels.
  [[nodiscard]] LevelLoss mean_loss() const {
    LevelLoss mean;
    for (const LevelLoss& level : losses) {
      mean.training += level.training / static_cast<double>(losses.size());
      mean.held_out += level.held_out / static_cast<double>(losses.size());
    }
    return mean;
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(RowConfig, row_shape, columns, rows, steps, losses)
};

/// The levels at which such a model is judged and probed, from the finest.
inline const std::vector<NoiseLevel>& row_levels() {
  static const std::vector<NoiseLevel> levels = Process().ladder(1.3);
  return levels;
}

}  // namespace dgprobe
