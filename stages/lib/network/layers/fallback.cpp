#include "stages/lib/network/layers/fallback.hpp"

#include <algorithm>

#include "stages/lib/network/autograd_network.hpp"

namespace dgprobe {
namespace {

/// After these come each input as a leaf of autograd, and then what each gets from the cotangent.
enum Saved : std::uint8_t { kOutput, kCotangent, kInputs };

bool has_derivative(const Tensor& x) { return x.is_floating_point() || x.is_complex(); }

/// Has `pass` take as many vectors at a time as there are points, since autograd does not
/// broadcast.
template <class Pass>
Tensors in_turns(const Tensors& vectors, int64_t points, const Pass& pass) {
  if (vectors[0].size(0) == points) return pass(vectors);
  std::vector<Tensors> parts;
  for (int64_t i = 0; i < vectors[0].size(0); ++i) {
    Tensors one;
    for (const Tensor& vector : vectors) one.push_back(vector.narrow(0, i, 1));
    const Tensors results = pass(one);
    parts.resize(results.size());
    for (size_t k = 0; k < results.size(); ++k) parts[k].push_back(results[k]);
  }
  Tensors joined;
  for (const Tensors& part : parts) joined.push_back(at::cat(part));
  return joined;
}

}  // namespace

Tensor Fallback::map(const Tensors& inputs) const {
  std::vector<Tensors> points(static_cast<size_t>(inputs[0].size(0)), inputs);
  for (size_t k = 0; k < varying_; ++k) {
    const Tensors rows = inputs[k].contiguous().unbind();
    for (size_t i = 0; i < rows.size(); ++i) points[i][k] = rows[i];
  }
  Tensors results;
  for (const Tensors& point : points) results.push_back(function_(point));
  return at::stack(results);
}

Tensor Fallback::forward(const Tensors& inputs, Tensors* saved) const {
  if (saved == nullptr) return map(inputs);
  const at::AutoGradMode record(true);
  const PlainAttention plain;
  Tensors operands = inputs;
  Tensors leaves;
  for (size_t k = 0; k < varying_; ++k) {
    const bool smooth = has_derivative(inputs[k]);
    leaves.push_back((smooth ? inputs[k].detach() : inputs[k].to(at::kFloat)).requires_grad_());
    if (smooth) operands[k] = leaves.back();
  }
  const Tensor y = map(operands);
  const Tensor cotangent =
      at::zeros_like(y, has_derivative(y) ? y.scalar_type() : at::kFloat).requires_grad_();
  const Tensors pulled_back = pull_back({y}, leaves, {cotangent}, true);
  *saved = {y, cotangent};
  saved->append_range(leaves);
  saved->append_range(pulled_back);
  return y.detach();
}

Tensor Fallback::tangent(const Tensors& tangents, const Tensors& saved) const {
  const Tensors pulled_back(saved.end() - static_cast<int64_t>(varying_), saved.end());
  return in_turns(tangents, saved[kOutput].size(0), [&](const Tensors& v) {
    return pull_back(pulled_back, {saved[kCotangent]}, v, false);
  })[0];
}

Tensors Fallback::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  const Tensors leaves(saved.begin() + kInputs, saved.end() - static_cast<int64_t>(varying_));
  return in_turns({cotangent}, saved[kOutput].size(0),
                  [&](const Tensors& u) { return pull_back({saved[kOutput]}, leaves, u, false); });
}

}  // namespace dgprobe
