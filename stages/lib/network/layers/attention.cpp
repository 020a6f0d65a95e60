#include "stages/lib/network/layers/attention.hpp"

#include <cmath>

#include "stages/lib/network/kernels/product.hpp"

namespace dgprobe {
namespace {

/// Q and K are saved already multiplied by 1/√c.
enum Saved : std::uint8_t { kScaledQ, kScaledK, kV, kWeights };

Tensor join_heads(const Tensor& x, const Tensor& like) {
  return x.transpose(1, 2).reshape(like.sizes());
}

/// The Jacobian of softmax, diag(p) − ppᵀ, is symmetric, so both derivatives apply it, in place.
Tensor through_softmax(const Tensor& change, const Tensor& p) {
  change.mul_(p);
  return change.addcmul_(p, change.sum(-1, /*keepdim=*/true), -1);
}

}  // namespace

Tensor Attention::split_heads(const Tensor& x) const {
  return x.reshape({x.size(0), -1, heads_, x.size(-1) / heads_}).transpose(1, 2);
}

Tensor Attention::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor k = split_heads(inputs[1]);
  const Tensor v = split_heads(inputs[2]);
  const double scale = 1 / std::sqrt(static_cast<double>(k.size(-1)));
  const Tensor q = split_heads(inputs[0]) * scale;
  const Tensor p = at::softmax(product(q, k.mT()), -1);
  if (saved != nullptr) *saved = {q, k * scale, v, p};
  return join_heads(product(p, v), inputs[0]);
}

Tensor Attention::tangent(const Tensors& tangents, const Tensors& saved) const {
  Tensor scores = product(split_heads(tangents[0]), saved[kScaledK].mT());
  scores += product(saved[kScaledQ], split_heads(tangents[1]).mT());
  Tensor result = product(through_softmax(scores, saved[kWeights]), saved[kV]);
  result += product(saved[kWeights], split_heads(tangents[2]));
  return join_heads(result, tangents[0]);
}

Tensors Attention::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  const Tensor u = split_heads(cotangent);
  const Tensor scores = through_softmax(product(u, saved[kV].mT()), saved[kWeights]);
  return {join_heads(product(scores, saved[kScaledK]), cotangent),
          join_heads(product(scores.mT(), saved[kScaledQ]), cotangent),
          join_heads(product(saved[kWeights].mT(), u), cotangent)};
}

}  // namespace dgprobe
