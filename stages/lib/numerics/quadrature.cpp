#include "stages/lib/numerics/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dgprobe {
namespace {

/// Stands in for a zero that would be divided by.
constexpr double kTiny = 1e-30;

Spectrum rule_of(const std::vector<double>& diagonal, const std::vector<double>& off_diagonal) {
  const Tensor below = at::tensor(off_diagonal, at::kDouble).slice(0, 0, std::ssize(diagonal) - 1);
  const auto [values, vectors] =
      at::linalg_eigh(at::tensor(diagonal, at::kDouble).diag() + below.diag(-1));
  return {.values = to_vector(values), .weights = to_vector(vectors[0].square())};
}

}  // namespace

void Quadrature::add_step(double diagonal, double off_diagonal) {
  diagonal_.push_back(diagonal);
  off_diagonal_.push_back(std::max(off_diagonal, kTiny));
}

Spectrum Quadrature::rule() const { return rule_of(diagonal_, off_diagonal_); }

std::vector<double> Quadrature::pivots(double threshold) const {
  std::vector<double> result;
  for (size_t j = 0; j < diagonal_.size(); ++j) {
    const double pivot =
        threshold - diagonal_[j] - (j == 0 ? 0 : std::pow(off_diagonal_[j - 1], 2) / result.back());
    result.push_back(std::abs(pivot) < kTiny ? kTiny : pivot);
  }
  return result;
}

double Quadrature::weight_above(double threshold) const {
  // One more diagonal entry, chosen to make the threshold an eigenvalue.
  std::vector<double> extended = diagonal_;
  extended.push_back(threshold - (std::pow(off_diagonal_.back(), 2) / pivots(threshold).back()));
  const Spectrum radau = rule_of(extended, off_diagonal_);
  const auto node = std::ranges::min_element(
      radau.values, {}, [&](double value) { return std::abs(value - threshold); });
  const auto weight = radau.weights.begin() + (node - radau.values.begin());
  return std::reduce(weight + 1, radau.weights.end(), *weight / 2);
}

// The Christoffel function, 1/Σ p_j², where p_j are the measure's orthonormal polynomials.
double Quadrature::doubt_at(double threshold) const {
  const std::vector<double> ratios = pivots(threshold);
  double square = 1;
  double sum = 1;
  for (size_t j = 0; j < ratios.size(); ++j) {
    square *= std::pow(ratios[j] / off_diagonal_[j], 2);
    sum += square;
  }
  return 1 / sum;
}

std::vector<Quadrature> lanczos_quadratures(const SymmetricMap& matrix, const Tensor& starts,
                                            int64_t max_steps,
                                            const std::function<bool(const Quadrature&)>& done) {
  const auto column = [](const Tensor& numbers) { return numbers.to(at::kFloat).unsqueeze(1); };
  std::vector<Quadrature> quadratures(static_cast<size_t>(starts.size(0)));
  Tensor v = starts / column(row_dots(starts, starts).sqrt());
  Tensor behind = at::zeros_like(v);
  for (int64_t step = 0; step < max_steps; ++step) {
    Tensor next = matrix(v) - behind;
    const Tensor alpha = row_dots(next, v);
    next -= column(alpha) * v;
    const Tensor beta = row_dots(next, next).sqrt();
    const std::vector<double> alphas = to_vector(alpha);
    const std::vector<double> betas = to_vector(beta);
    for (size_t i = 0; i < quadratures.size(); ++i) quadratures[i].add_step(alphas[i], betas[i]);
    if (std::ranges::all_of(quadratures, done)) break;
    behind = column(beta) * v;
    v = next / column(beta.clamp_min(kTiny));
  }
  return quadratures;
}

}  // namespace dgprobe
