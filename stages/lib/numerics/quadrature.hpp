#pragma once

#include <functional>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Applies a symmetric matrix to the rows of [k, D].
using SymmetricMap = std::function<Tensor(const Tensor&)>;

/// A distribution of eigenvalues: each value, in ascending order, with how much of the whole is
/// there.
struct Spectrum {
  std::vector<double> values;
  std::vector<double> weights;
};

/// What Lanczos learns from one unit vector v of its spectral measure, the weights (vᵀu_i)² at the
/// eigenvalues (Golub and Meurant, 2010). It is the tridiagonal matrix of the recurrence.
class Quadrature {
 public:
  void add_step(double diagonal, double off_diagonal);

  /// The Gauss rule, whose weights add up to 1.
  [[nodiscard]] Spectrum rule() const;
  /// The weight above `threshold`: the middle of the interval that a Gauss–Radau rule with a node
  /// there proves it to be in.
  [[nodiscard]] double weight_above(double threshold) const;
  /// The width of that interval. It falls exponentially with the steps inside a gap.
  [[nodiscard]] double doubt_at(double threshold) const;

 private:
  /// The pivots of threshold·I − T.
  [[nodiscard]] std::vector<double> pivots(double threshold) const;

  std::vector<double> diagonal_;
  std::vector<double> off_diagonal_;
};

/// Runs Lanczos from each row of `starts`, side by side, until every quadrature is `done` or has
/// taken `max_steps`. Quadrature does not need the vectors to stay orthogonal, so none are kept.
std::vector<Quadrature> lanczos_quadratures(const SymmetricMap& matrix, const Tensor& starts,
                                            int64_t max_steps,
                                            const std::function<bool(const Quadrature&)>& done);

}  // namespace dgprobe
