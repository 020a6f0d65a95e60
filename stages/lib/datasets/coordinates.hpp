#pragma once

#include <map>
#include <string>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// An affine map from rows in the user's own units to *codes*: their coordinates along the data's
/// principal axes, scaled so that the first has a variance of 1. It keeps the data's dimension.
struct Coordinates {
  /// A generic projection on this many axes keeps any smaller dimension.
  static constexpr int64_t kMostAxes = 128;

  Tensor centre;     ///< [D], in double precision.
  Tensor spread;     ///< [D]: the unit that each column was given, or 0 if it was left out.
  Tensor encoder;    ///< [D, axes]
  Tensor decoder;    ///< [axes, D]
  Tensor variances;  ///< [axes], from the largest.

  /// `rows` are [N, D], in double precision, and were stored with this relative `rounding`. Unless
  /// the columns `share_a_unit`, as pixels do, each is scaled to a variance of 1. Constant and
  /// repeated columns are left out, and so are axes that are too short for any noise level to show.
  static Coordinates of(Tensor rows, bool share_a_unit, double rounding);

  /// In single precision, as a model's weights are.
  [[nodiscard]] std::map<std::string, Tensor> tensors() const;
  static Coordinates from(const std::map<std::string, Tensor>& tensors);

  [[nodiscard]] int64_t axes() const { return variances.size(0); }
  /// The columns that were not left out.
  [[nodiscard]] int64_t columns() const { return spread.count_nonzero().item<int64_t>(); }
  /// The data may extend along more axes than were kept.
  [[nodiscard]] bool is_cut() const { return axes() == kMostAxes && columns() > kMostAxes; }

  /// [N, …] to [N, axes].
  [[nodiscard]] Tensor encode(const Tensor& rows) const;
  /// [N, axes] to [N, D].
  [[nodiscard]] Tensor decode(const Tensor& codes) const;
  /// Orthonormal rows [k, D], of which the first j span what the first j `directions` do.
  [[nodiscard]] Tensor decode_directions(const Tensor& directions) const;
};

/// Marks the rows of a table [N, D] that lie so far out, in some column, that they would set its
/// unit. It marks no more than one row in twenty.
Tensor far_rows(const Tensor& rows);

}  // namespace dgprobe
