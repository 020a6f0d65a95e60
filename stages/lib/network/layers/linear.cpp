#include "stages/lib/network/layers/linear.hpp"

#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

int64_t pixels(const Tensor& x) { return x.numel() / x.size(-1); }

}  // namespace

Linear::Linear(const Weights::Affine& weights, Window window)
    : is_convolution_(weights.weight.dim() == 4),
      operations_(2 * static_cast<double>(weights.weight.numel())),
      bias_(weights.bias),
      convolver_(make_convolver(weights.weight, window)) {}

template <class Convolve>
Tensor Linear::as_image(const Tensor& x, const Convolve& convolve) const {
  Tensor y = convolve(is_convolution_ ? x : x.reshape({1, 1, -1, x.size(-1)}));
  operations() += operations_ * static_cast<double>(std::min(pixels(x), pixels(y)));
  if (is_convolution_) return y;
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = -1;
  return y.view(shape);
}

Tensor Linear::forward(const Tensors& inputs, Tensors* /*saved*/) const {
  return as_image(inputs[0], [&](const Tensor& x) {
    if (inputs.size() == 1) return convolver_->apply(x, bias_, {});
    const Tensor& added = inputs[1];
    if (pixels(added) == pixels(x)) return convolver_->apply(x, bias_, added.contiguous());
    if (pixels(added) == 1) return convolver_->apply(x, bias_ + added.flatten(), {});
    return convolver_->apply(x, bias_, {}) + added;
  });
}

Tensor Linear::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  const Tensor residual = tangents.size() == 1 ? Tensor() : tangents[1].contiguous();
  return as_image(tangents[0], [&](const Tensor& v) { return convolver_->apply(v, {}, residual); });
}

Tensors Linear::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  return {as_image(cotangent, [&](const Tensor& u) { return convolver_->apply_transposed(u); }),
          cotangent};
}

}  // namespace dgprobe
