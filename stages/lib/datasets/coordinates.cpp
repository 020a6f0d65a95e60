#include "stages/lib/datasets/coordinates.hpp"

#include <algorithm>
#include <stdexcept>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {
namespace {

/// An axis with less variance than this is a tenth as long as the finest noise.
constexpr double kLeastVariance = 1e-6;
constexpr int64_t kSpareAxes = 16;
constexpr int kPowerSteps = 2;
/// In units of the deviation that nine values in ten stay within.
constexpr double kFarOut = 10;
constexpr int64_t kRowsForEachFar = 20;

/// The columns that have values of their own, given the centred ones and their spreads. Two that
/// differ only in their units have the same products with any vectors, up to a factor.
Tensor distinct_columns(const Tensor& centred, const Tensor& spread) {
  const Tensor vectors = Random(0).normal(2, centred.size(0)).to(at::kDouble);
  const Tensor marks = (at::mm(vectors, centred) / spread).abs() / std::sqrt(centred.size(0));
  const Tensor order = marks[0].argsort(/*stable=*/true);
  const Tensor repeats = marks.index_select(1, order).diff().abs().amax(0) < 1e-9;
  return at::ones_like(spread, at::kBool).index_put_({order.slice(0, 1)}, ~repeats);
}

/// The variances, from the largest, and the axes as columns.
std::pair<Tensor, Tensor> principal_axes(const Tensor& x) {
  const int64_t width = std::min(x.size(1), Coordinates::kMostAxes + kSpareAxes);
  Tensor basis = at::eye(x.size(1), width, x.options());
  if (width < x.size(1)) {
    basis = Random(0).normal(width, x.size(1)).to(at::kDouble).t();
    for (int step = 0; step < kPowerSteps; ++step)
      basis = std::get<0>(at::linalg_qr(at::mm(x.t(), at::mm(x, basis))));
  }
  const Tensor projected = at::mm(x, basis);
  const auto [values, vectors] = at::linalg_eigh(at::mm(projected.t(), projected) / x.size(0));
  const Tensor axes = at::mm(basis, vectors.flip(1));
  // The sign that LAPACK leaves follows the last bits of the data.
  const Tensor signs = at::mm(x, axes).pow(3).sum(0).ge(0).to(at::kDouble) * 2 - 1;
  return {values.flip(0), axes * signs};
}

}  // namespace

Coordinates Coordinates::of(Tensor rows, bool share_a_unit, double rounding) {
  const Tensor centre = rows.mean(0);
  rows = rows - centre;
  Tensor spread = rows.norm(2, 0) / std::sqrt(rows.size(0));
  Tensor kept = spread > 4 * rounding * centre.abs();
  kept &= distinct_columns(rows, at::where(kept, spread, INFINITY)) | share_a_unit;
  if (!kept.any().item<bool>()) throw std::invalid_argument("all its rows are the same");
  spread = (share_a_unit ? spread.max() : spread) * kept;

  const Tensor places = kept.nonzero().flatten();
  const Tensor units = spread.index_select(0, places);
  const auto [variances, axes] = principal_axes(rows.index_select(1, places).div_(units));
  const Tensor shares = variances / variances[0];
  const int64_t count = std::min(kMostAxes, (shares > kLeastVariance).sum().item<int64_t>());
  const Tensor encoder =
      at::zeros({rows.size(1), count}, at::kDouble)
          .index_put_({places}, axes.slice(1, 0, count) / units.unsqueeze(1) / variances[0].sqrt());
  // By regression, so that it also restores the columns that were left out.
  const Tensor decoder = at::mm(at::mm(rows, encoder).t(), rows) /
                         (rows.size(0) * shares.slice(0, 0, count).unsqueeze(1));
  return from(Coordinates{.centre = centre,
                          .spread = spread,
                          .encoder = encoder,
                          .decoder = decoder,
                          .variances = shares.slice(0, 0, count)}
                  .tensors());
}

std::map<std::string, Tensor> Coordinates::tensors() const {
  const Tensor rough = centre.to(at::kFloat);
  return {{"centre", at::stack({rough, (centre - rough).to(at::kFloat)})},
          {"spread", spread.to(at::kFloat)},
          {"encoder", encoder.to(at::kFloat)},
          {"decoder", decoder.to(at::kFloat)},
          {"variances", variances.to(at::kFloat)}};
}

Coordinates Coordinates::from(const std::map<std::string, Tensor>& tensors) {
  return {.centre = tensors.at("centre").cpu().to(at::kDouble).sum(0),
          .spread = tensors.at("spread").cpu(),
          .encoder = tensors.at("encoder").cpu(),
          .decoder = tensors.at("decoder").cpu(),
          .variances = tensors.at("variances").cpu()};
}

Tensor Coordinates::encode(const Tensor& rows) const {
  return at::mm(rows.flatten(1) - centre, encoder.to(at::kDouble)).to(at::kFloat);
}

Tensor Coordinates::decode(const Tensor& codes) const { return centre + at::mm(codes, decoder); }

Tensor Coordinates::decode_directions(const Tensor& directions) const {
  const Tensor moves = at::mm(directions.to(at::kDouble), decoder.to(at::kDouble));
  return std::get<0>(at::linalg_qr(moves.t())).t().to(at::kFloat);
}

Tensor far_rows(const Tensor& rows) {
  Tensor distance = at::zeros({rows.size(0)}, at::kDouble);
  for (const Tensor& column : rows.unbind(1)) {
    const Tensor deviations = (column - column.median()).abs();
    // Without the zeros, which may be most of a column of counts.
    const Tensor moved = deviations.masked_select(deviations > 0);
    if (moved.numel() == 0) continue;
    const Tensor usual = std::get<0>(moved.kthvalue(moved.numel() - (moved.numel() / 10)));
    distance = at::maximum(distance, deviations / usual);
  }
  const Tensor most =
      std::get<0>(distance.kthvalue(rows.size(0) - (rows.size(0) / kRowsForEachFar)));
  return distance > most.clamp_min(kFarOut);
}

}  // namespace dgprobe
