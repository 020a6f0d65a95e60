#pragma once

#include "stages/lib/datasets/coordinates.hpp"
#include "stages/lib/geometry/row_spectra.hpp"
#include "stages/lib/models/row_model.hpp"

namespace dgprobe {

/// Why a dimension has its status.
enum class Evidence : std::uint8_t {
  settled,
  unlearned,   ///< The two networks differ, or neither has a clear gap.
  neighbours,  ///< The nearest rows show a surface that the network does not.
  memorised,
  isolated,
  few_rows,
  off_data,
  fills,      ///< No direction is normal.
  many_axes,  ///< The same, and axes were left out.
  gradual,
};

/// What the evidence means and what would help, with no numbers in it.
std::string_view in_words(Evidence evidence);

struct DataDimension {
  Estimate lid;  ///< It always has a best value.
  RowSpectra spectra;
  int64_t place = 0;  ///< Of the level that shows it best.
  Tensor tangents;    ///< [lid, axes], from the clearest.
};

/// The dimension of data, from two networks that were trained on it.
///
/// A network that has not learned a normal direction counts it as tangent, and one that has
/// memorised its rows counts too few. So a count is the data's only if a second network, with
/// another seed and less training, has the same; if the loss on held-out rows is like that on the
/// others; and if the nearest rows do not contradict it.
struct DataProbe {
  Denoiser denoiser;
  Denoiser check;
  RowConfig config;
  Coordinates coordinates;
  Tensor rows;  ///< The distinct codes [N, axes] among which neighbours are sought.

  /// At the code x0 [1, axes].
  [[nodiscard]] DataDimension at(const Tensor& x0) const;
};

}  // namespace dgprobe
