#include "stages/lib/geometry/row_spectra.hpp"

#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/models/row_model.hpp"

namespace dgprobe {
namespace {

using Kind = Reading::Kind;

/// With more noise than at the first six levels, a gap is in the data's overall shape.
constexpr int64_t kLocalLevels = 6;
/// The level, at σ/a = 0.09, at which a network has learned some structure if there is any.
constexpr int64_t kMiddleLevel = 3;
/// It has if its count there is below this share of a Gaussian's.
constexpr double kLearned = 0.85;
/// A count that falls below this share of itself at the next level is near no dimension.
constexpr double kSteep = 0.65;
/// Axes that have this many times less variance than the one before are the data's noise.
constexpr double kNoiseFloor = 10;
/// In units of σ.
constexpr double kApart = 4;

// Scores. The edge of a cube reaches a deep score of about 1.
constexpr double kClear = 1.5;
constexpr double kFaint = 0.9;
constexpr double kTrace = 0.2;
/// The most that the next best count may have, as a share of a clear score.
constexpr double kRival = 0.45;

// Of steps in log λ, summed over the levels.
constexpr double kNetworkError = 0.03;
constexpr double kLeastStep = 3;
constexpr double kLargerStep = 1.3;

Tensor ramp(const Tensor& x, double one_at, double zero_at) {
  return ((x - zero_at) / (one_at - zero_at)).clamp(0, 1);
}

/// The best count of some scores [axes], which are for the counts from 1.
struct Best {
  explicit Best(const Tensor& scores) {
    const auto [values, places] = scores.topk(std::min<int64_t>(2, scores.size(0)));
    count = places[0].item<int64_t>() + 1;
    score = values[0].item<double>();
    is_clear = score >= kClear && values[-1].item<double>() <= kRival * score;
  }

  int64_t count;
  double score;
  bool is_clear;
};

struct Scores {
  /// Of gaps whose lower side is near 0. At the edge of the data it stays above a third.
  Tensor deep;
  /// Of any gap that the network has made, but at the finest levels, which it learns last.
  Tensor soft;
  double share = 0;  ///< Of a Gaussian's count, at the middle level.

  /// The count that stands out, or 0.
  [[nodiscard]] int64_t clear_count() const {
    if (const Best best(deep); best.is_clear) return best.count;
    const Best best(soft);
    return best.is_clear && share < kLearned ? best.count : 0;
  }
};

/// What the data's covariance alone gives.
class Gaussian {
 public:
  explicit Gaussian(const Coordinates& coordinates) {
    const Tensor& variances = coordinates.variances;
    const std::vector<double> sigmas(std::from_range,
                                     row_levels() | std::views::transform(&NoiseLevel::ratio));
    values_ = variances / (variances + at::tensor(sigmas, at::kFloat).square().unsqueeze(1));
    // Where several columns follow exactly from the others, they have no noise.
    const bool is_noiseless = 5 * coordinates.axes() <= 4 * coordinates.columns() &&
                              !coordinates.is_cut() && values_[0][-1].item<double>() > 0.2;
    above_floor_ = (variances > kNoiseFloor * variances.roll(-1)) & !is_noiseless;
  }

  [[nodiscard]] Tensor counts() const { return (values_ > 0.5).sum(1); }

  [[nodiscard]] Scores scores(const RowSpectra& spectra) const {
    const Tensor values = spectra.values.clamp(0, 1);
    // The last count has no gap below it.
    const Tensor widths = (values - values.roll(-1, 1)).clamp_min(0);
    const Tensor below = (values / values_).roll(-1, 1).masked_fill(above_floor_, 0);
    const Tensor weights = at::tensor({0.0, 0.3, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0}, at::kFloat);
    return {.deep = (widths * ramp(below, 0.3, 0.7)).slice(0, 0, kLocalLevels).sum(0),
            .soft = at::mv((widths * ramp(below, 0.75, 0.95)).t(), weights),
            .share = (spectra.counts() / counts())[kMiddleLevel].item<double>()};
  }

 private:
  Tensor values_;  ///< [levels, axes]
  Tensor above_floor_;
};

Reading above_gap(Kind kind, int64_t count, const RowSpectra& spectra) {
  const Tensor widths =
      spectra.values.slice(0, 0, kLocalLevels).slice(1, count - 1, count + 1).diff();
  return {.kind = kind, .count = count, .place = widths.argmin().item<int64_t>()};
}

Reading by_widths(const RowSpectra& own, const Denoiser& denoiser, const Coordinates& coordinates,
                  const LocalSurface& surface) {
  const Gaussian gaussian(coordinates);
  const std::vector<double> counts = to_vector(own.counts());
  for (int64_t place = 0; place < kLocalLevels; ++place) {
    if (counts[place] == 0 && surface.nearest > kApart * row_levels()[place].ratio())
      return {.kind = Kind::isolated, .count = 0, .place = place};
  }
  const Reading full{.kind = Kind::full, .count = coordinates.axes()};
  Scores scores = gaussian.scores(own);
  if (const Best best(scores.deep); best.is_clear) return above_gap(Kind::gap, best.count, own);
  if (surface.fills) return full;
  if (const int64_t count = scores.clear_count(); count > 0)
    return above_gap(Kind::gap, count, own);

  const bool is_steep = counts[kMiddleLevel + 1] < kSteep * counts[kMiddleLevel];
  if (is_steep && scores.share < kLearned && Best(scores.soft).score < kFaint)
    return {
        .kind = Kind::gradual, .count = std::llround(counts[kMiddleLevel]), .place = kMiddleLevel};

  const int64_t own_count = Best(scores.soft).count;
  if (scores.share < kLearned || Best(scores.deep).score > kTrace) {
    for (const auto& [i, row] : std::views::enumerate(surface.neighbours.split(1))) {
      const Scores other = gaussian.scores(RowSpectra::at(denoiser, row));
      const double weight = 1 / static_cast<double>(i + 2);
      scores = {.deep = scores.deep.lerp(other.deep, weight),
                .soft = scores.soft.lerp(other.soft, weight),
                .share = std::lerp(scores.share, other.share, weight)};
    }
  }
  if (const int64_t count = scores.clear_count(); count > 0)
    return above_gap(count == own_count ? Kind::gap : Kind::faint_gap, count, own);
  if (const Best best(scores.soft); scores.share < kLearned && best.score > 0)
    return above_gap(best.score >= kFaint ? Kind::faint_gap : Kind::gradual, best.count, own);
  if (const Best best(scores.deep); best.score >= kFaint)
    return above_gap(Kind::faint_gap, best.count, own);
  const int64_t finest = std::llround(counts.front());
  return finest == full.count ? full : Reading{.kind = Kind::gradual, .count = finest};
}

}  // namespace

RowSpectra RowSpectra::at(const Denoiser& denoiser, const Tensor& x0) {
  std::vector<Tensor> matrices;
  std::vector<Tensor> moves;
  for (const NoiseLevel& level : row_levels()) {
    const Projector projector(denoiser, level.a * x0, level);
    const Tensor p = projector.apply(at::eye(x0.size(1)));
    matrices.push_back((p + p.t()) / 2);
    moves.push_back(projector.noise().square().sum());
  }
  const Tensor all = at::stack(matrices);
  return {.matrices = all, .values = at::linalg_eigvalsh(all).flip(1), .moves = at::stack(moves)};
}

Reading read_spectra(const RowSpectra& own, const Denoiser& denoiser,
                     const Coordinates& coordinates, const LocalSurface& surface) {
  const Reading reading = by_widths(own, denoiser, coordinates, surface);
  if (reading.count == 0) return reading;
  // Thin directions keep their eigenvalues well above those of normal ones, and so show as a
  // second step, which is narrow but large as a ratio.
  const Tensor logs = (own.values.slice(0, 0, kLocalLevels).clamp(0, 1) + kNetworkError).log();
  const Tensor steps = (logs - logs.roll(-1, 1)).clamp_min(0).sum(0);
  const Best best(steps);
  const double to_beat =
      std::max(kLeastStep, kLargerStep * steps[reading.count - 1].item<double>());
  return best.count > reading.count && best.score > to_beat
             ? above_gap(Kind::faint_gap, best.count, own)
             : reading;
}

}  // namespace dgprobe
