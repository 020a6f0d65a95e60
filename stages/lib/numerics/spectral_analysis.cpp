#include "stages/lib/numerics/spectral_analysis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kProbesAtOnce = 16;
/// A dense eigendecomposition costs D³.
constexpr int64_t kLargestDense = 4096;
/// Lanczos stops early once it has shown less than this much of an eigenvalue to be in doubt.
constexpr double kNoDoubt = 1e-4;
/// Vectors beyond those wanted. They show that none is missing, and speed the iteration up.
constexpr int64_t kSpare = 8;
/// Quadrature leaves a few nodes inside a gap, with weights far below one eigenvalue's.
constexpr double kNegligible = 1e-3;
/// Its nodes in a continuous spectrum lie closer together than this.
constexpr double kLeastGap = 0.12;

}  // namespace

SpectralAnalysis::SpectralAnalysis(const LinearOperator& projector, const Options& options,
                                   Random random)
    : projector_(projector), options_(options), random_(std::move(random)) {
  if (projector.block_size() <= options.exact_up_to) {
    read_whole();
  } else {
    add_probes(options.first_probes);
  }
}

SymmetricMap SpectralAnalysis::symmetric_part() {
  return [this](const Tensor& v) {
    passes_ += 2 * v.size(0);
    return (projector_.apply(v) + projector_.apply_transposed(v)).div_(2);
  };
}

void SpectralAnalysis::read_whole() {
  const Tensor blocks = diagonal_blocks(projector_);
  passes_ += projector_.block_size();
  std::tie(block_values_, block_vectors_) = at::linalg_eigh((blocks + blocks.mT()) / 2);
}

bool SpectralAnalysis::read_whole_if_cheaper(double passes) {
  const int64_t size = projector_.block_size();
  if (size > kLargestDense || size > passes_left() || static_cast<double>(size) > passes)
    return false;
  read_whole();
  return true;
}

void SpectralAnalysis::add_probes(int64_t count) {
  const auto dimension = static_cast<double>(projector_.dimension());
  const auto done = [&](const Quadrature& probe) {
    return std::ranges::all_of(std::array{0.25, 0.5, 0.75}, [&](double at) {
      return dimension * probe.doubt_at(at) < kNoDoubt;
    });
  };
  const int64_t before = passes_;
  const Tensor starts = random_.normal(count, projector_.dimension()).to(projector_.device());
  std::ranges::move(lanczos_quadratures(symmetric_part(), starts, options_.lanczos_steps, done),
                    std::back_inserter(probes_));
  passes_per_probe_ = static_cast<double>(passes_ - before) / static_cast<double>(count);
}

Spectrum SpectralAnalysis::spectrum() const {
  std::vector<std::pair<double, double>> nodes;
  if (is_exact()) {
    for (const double value : to_vector(block_values_)) nodes.emplace_back(value, 1);
  } else {
    for (const Quadrature& probe : probes_) {
      const Spectrum rule = probe.rule();
      for (size_t i = 0; i < rule.values.size(); ++i) {
        const double weight = static_cast<double>(projector_.dimension()) * rule.weights[i];
        if (weight > kNegligible)
          nodes.emplace_back(rule.values[i], weight / static_cast<double>(probes_.size()));
      }
    }
  }
  std::ranges::sort(nodes);
  Spectrum result;
  for (const auto& [value, weight] : nodes) {
    result.values.push_back(value);
    result.weights.push_back(weight);
  }
  return result;
}

Estimate SpectralAnalysis::sum_of(const std::function<double(double)>& f) const {
  const auto integral = [&](const Spectrum& rule) {
    double sum = 0;
    for (size_t i = 0; i < rule.values.size(); ++i) sum += rule.weights[i] * f(rule.values[i]);
    return sum;
  };
  if (is_exact()) return {.value = integral(spectrum())};
  std::vector<double> sums;
  sums.reserve(probes_.size());
  for (const Quadrature& probe : probes_)
    sums.push_back(static_cast<double>(projector_.dimension()) * integral(probe.rule()));
  return sample_mean(sums);
}

// A probe is uniform on the sphere, so its weight on c of D eigenvectors has a Beta(c/2, (D − c)/2)
// law. That gives the standard error far better than the spread of a few probes would.
Estimate SpectralAnalysis::rough_count(double threshold) const {
  if (is_exact()) return {.value = (block_values_ > threshold).sum().item<double>()};
  const auto dimension = static_cast<double>(projector_.dimension());
  const auto probes = static_cast<double>(probes_.size());
  double count = 0;
  for (const Quadrature& probe : probes_)
    count += dimension * probe.weight_above(threshold) / probes;
  double fewer = std::min(count, dimension - count);
  // Lanczos has found nothing at all on one side.
  if (fewer < kNoDoubt) return {.value = std::round(count)};
  // A count that came out low would understate its own error.
  fewer += 2 / probes;
  return {.value = count,
          .standard_error = std::sqrt(2 * fewer * (dimension - fewer) / (dimension + 2) / probes)};
}

Subspace SpectralAnalysis::iterate(int64_t size, double cut, double wanted) {
  // Quadrature nodes lie inside the spectrum, so its ends are a little further out.
  const double lowest = std::min(spectrum().values.front(), cut);
  const double margin = 0.05 * (cut - lowest);
  return leading_subspace(
      symmetric_part(),
      random_.split("subspace").normal(size, projector_.dimension()).to(projector_.device()),
      {.lowest = lowest - margin, .cut = cut, .wanted = wanted, .max_products = passes_left() / 2});
}

void SpectralAnalysis::deflate(double threshold) {
  const std::vector<double> nodes = spectrum().values;
  const auto above = std::ranges::upper_bound(nodes, threshold);
  if (above == nodes.begin() || above == nodes.end() || threshold - *(above - 1) < kLeastGap)
    return;

  const Estimate rough = rough_count(threshold);
  const int64_t size = std::llround(rough.value + (4 * rough.standard_error)) + kSpare;
  const double passes = static_cast<double>(size) * std::max(4.0, passes_per_probe_ / 2);
  if (size > std::min(options_.max_basis, projector_.dimension()) ||
      read_whole_if_cheaper(passes) || passes > static_cast<double>(passes_left()))
    return;
  Subspace subspace = iterate(size, *(above - 1), threshold);
  // The block was large enough only if some of it is left over.
  if (!subspace.converged || subspace.pairs.values[size - 2].item<double>() > threshold) return;
  deflated_ = std::move(subspace.pairs);
  deflated_above_ = threshold;
}

Estimate SpectralAnalysis::count_above(double threshold, const Target& target) {
  if (!is_exact() && threshold < deflated_above_) deflate(threshold);
  if (!is_exact() && threshold >= deflated_above_)
    return {.value = (deflated_.values > threshold).sum().item<double>()};
  while (!is_exact()) {
    Estimate count = rough_count(threshold);
    const double more = std::ceil(target.samples_needed(count, std::ssize(probes_))) -
                        static_cast<double>(probes_.size());
    if (more <= 0) return count;
    if (read_whole_if_cheaper(more * passes_per_probe_)) break;
    const double affordable = std::floor(static_cast<double>(passes_left()) / passes_per_probe_);
    if (affordable < 1) return count.provided(false, kBudgetSpent);
    add_probes(std::llround(std::min({more, affordable, static_cast<double>(kProbesAtOnce)})));
  }
  return rough_count(threshold);
}

Eigenpairs SpectralAnalysis::leading(int64_t count) {
  if (is_exact()) {
    const Tensor values = block_values_.flip(-1).squeeze(0);
    return Eigenpairs{.values = values,
                      .vectors = block_vectors_.mT().flip(-2).squeeze(0).to(at::kFloat),
                      .residuals = at::zeros_like(values, at::kFloat)}
        .first(count);
  }
  if (deflated_.values.defined() && deflated_.values.size(0) >= count)
    return deflated_.first(count);

  // With no gap below the wanted ones, aim at where the spectrum says that they and the block end.
  const int64_t size = std::min(count + kSpare, projector_.dimension());
  const Spectrum nodes = spectrum();
  const auto value_of_rank = [&](int64_t rank) {
    size_t i = nodes.values.size() - 1;
    for (double above = nodes.weights[i]; i > 0 && above < static_cast<double>(rank);)
      above += nodes.weights[--i];
    return nodes.values[i];
  };
  const double wanted = value_of_rank(count);
  // If the block ends inside a cluster, the cut goes below it: equal eigenvalues have no order.
  auto cut = std::ranges::upper_bound(nodes.values,
                                      std::min(value_of_rank(size), wanted - (kLeastGap / 2)));
  if (cut != nodes.values.begin()) --cut;
  return iterate(size, *cut, wanted).pairs.first(count);
}

}  // namespace dgprobe
