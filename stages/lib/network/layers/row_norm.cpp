#include "stages/lib/network/layers/row_norm.hpp"

#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/kernels/row_sweeps.hpp"
#include "stages/lib/network/kernels/rows.hpp"

namespace dgprobe {
namespace {

/// Our kernels save x and each row's mean and r. LibTorch's save x̂ and r.
enum Saved : std::uint8_t { kX, kMoments, kScale };

}  // namespace

Tensor RowNorm::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor& scale = inputs[1];
  const Tensor& shift = inputs[2];
  if (!is_plain_cpu_float(inputs[0])) {
    const Tensor x = centred(inputs[0]);
    const Tensor r = (x.square().mean(-1, /*keepdim=*/true) + epsilon_).rsqrt();
    if (saved != nullptr) *saved = {x * r, r, scale};
    return at::addcmul(shift, x * r, scale);
  }
  const Tensor x = inputs[0].contiguous();
  const int64_t n = x.size(-1);
  Tensor y = at::empty(x.sizes());
  const Tensor table = at::empty({x.numel() / n, 2});
  const Rows from(x);
  const Rows moments(table);
  const Rows scales(scale);
  const Rows shifts(shift);
  const Rows to(y);
  to.each([&](int64_t i) {
    const sweeps::Moments found =
        sweeps::moments(from[i], n, centres_, static_cast<float>(epsilon_));
    moments[i][0] = found.mean;
    moments[i][1] = found.r;
    sweeps::apply({.x = from[i], .moments = found, .scale = scales[0], .n = n}, shifts[0], to[i]);
  });
  if (saved != nullptr) *saved = {x, table, scale};
  return y;
}

Tensor RowNorm::differentiate(const Tensor& v, const Tensors& saved, bool transposed) const {
  if (!is_plain_cpu_float(v)) {
    const Tensor w = transposed ? v * saved[kScale] : v;
    const Tensor& x = saved[kX];
    const Tensor y = (centred(w) - x * (x * w).mean(-1, /*keepdim=*/true)) * saved[kMoments];
    return transposed ? y : y * saved[kScale];
  }
  const int64_t n = v.size(-1);
  Tensor y = at::empty(v.sizes());
  const Rows points(saved[kX]);
  const Rows moments(saved[kMoments]);
  const Rows scales(saved[kScale]);
  const Rows from(v);
  const Rows to(y);
  to.each([&](int64_t i) {
    sweeps::differentiate({.x = points[i],
                           .moments = {.mean = moments[i][0], .r = moments[i][1]},
                           .scale = scales[0],
                           .n = n,
                           .centres = centres_},
                          from[i], transposed, to[i]);
  });
  return y;
}

Tensor RowNorm::tangent(const Tensors& tangents, const Tensors& saved) const {
  return differentiate(tangents[0], saved, false);
}

Tensors RowNorm::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  return {differentiate(cotangent, saved, true)};
}

}  // namespace dgprobe
