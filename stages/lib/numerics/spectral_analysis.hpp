#pragma once

#include <limits>

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/sampling.hpp"
#include "stages/lib/numerics/subspace_iteration.hpp"

namespace dgprobe {

/// The eigenvalues of S = (P + Pᵀ)/2, for a P that is nearly a projector, by the cheapest means
/// that answers the question:
///
/// - Small blocks are read whole, and so is any P once that costs less than going on.
/// - Otherwise, stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017) gives the spectrum.
/// - If few eigenvalues lie above a gap, their eigenvectors are found, and so their exact number.
class SpectralAnalysis {
 public:
  struct Options {
    int64_t exact_up_to = 256;
    /// They are taken whatever the budget.
    int64_t first_probes = 4;
    int64_t lanczos_steps = 24;
    /// The most eigenvectors to hold.
    int64_t max_basis = 256;
    /// A product with S is two passes.
    int64_t max_passes = 4096;
  };

  SpectralAnalysis(const LinearOperator& projector, const Options& options, Random random);

  /// The weights count eigenvalues, and add up to D but for negligible ones.
  [[nodiscard]] Spectrum spectrum() const;
  /// Each block's eigenvalues, [blocks, size] in ascending order. Undefined unless P was read
  /// whole.
  [[nodiscard]] const Tensor& block_values() const { return block_values_; }
  /// The sum of f over the eigenvalues, from the probes that have been taken.
  [[nodiscard]] Estimate sum_of(const std::function<double(double)>& f) const;

  /// From what has been read so far, with no further pass.
  [[nodiscard]] Estimate rough_count(double threshold) const;
  Estimate count_above(double threshold, const Target& target);
  /// Those of one block, or for several blocks [blocks, count, size], `count` of each. They are
  /// as accurate as the passes that are left allow.
  Eigenpairs leading(int64_t count);

  [[nodiscard]] int64_t passes() const { return passes_; }

 private:
  [[nodiscard]] bool is_exact() const { return block_values_.defined(); }
  [[nodiscard]] int64_t passes_left() const { return options_.max_passes - passes_; }
  [[nodiscard]] SymmetricMap symmetric_part();
  [[nodiscard]] Subspace iterate(int64_t size, double cut, double wanted);

  void read_whole();
  /// Does so, if that takes fewer than `passes` and fits the budget.
  bool read_whole_if_cheaper(double passes);
  void add_probes(int64_t count);
  /// Finds every eigenpair above the threshold, if there is a gap below it and they are few.
  void deflate(double threshold);

  const LinearOperator& projector_;
  Options options_;
  Random random_;
  int64_t passes_ = 0;

  Tensor block_values_;
  Tensor block_vectors_;
  std::vector<Quadrature> probes_;
  double passes_per_probe_ = 0;
  /// Every eigenpair above `deflated_above_`, and a few more.
  Eigenpairs deflated_;
  double deflated_above_ = std::numeric_limits<double>::infinity();
};

}  // namespace dgprobe
