#include "stages/lib/network/layers/linear.hpp"

namespace dgprobe {

Linear::Linear(const Weights::Affine& weights, Window window)
    : is_convolution_(weights.weight.dim() == 4), convolver_(make_convolver(weights, window)) {}

template <class Convolve>
Tensor Linear::as_image(const Tensor& x, const Convolve& convolve) const {
  if (is_convolution_) return convolve(x);
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = -1;
  return convolve(x.reshape({1, 1, -1, x.size(-1)})).view(shape);
}

Tensor Linear::forward(const Tensors& inputs, Tensors* /*saved*/) const {
  return as_image(inputs[0], [&](const Tensor& x) { return convolver_->apply(x, true); });
}

Tensor Linear::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  return as_image(tangents[0], [&](const Tensor& v) { return convolver_->apply(v, false); });
}

Tensors Linear::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  return {as_image(cotangent, [&](const Tensor& u) { return convolver_->apply_transposed(u); })};
}

}  // namespace dgprobe
