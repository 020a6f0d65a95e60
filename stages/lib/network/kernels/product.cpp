#include "stages/lib/network/kernels/product.hpp"

#include "stages/lib/network/work.hpp"

#ifdef DGPROBE_ONEDNN
#include "stages/lib/network/kernels/onednn_product.hpp"
#endif

namespace dgprobe {

Tensor product(const Tensor& a, const Tensor& b) {
  operations() += 2 * static_cast<double>(std::max(a.numel() * b.size(-1), b.numel() * a.size(-2)));
#ifdef DGPROBE_ONEDNN
  if (is_plain_cpu_float(a) && is_plain_cpu_float(b)) return onednn_product(a, b);
#endif
  return at::matmul(a, b);
}

Tensor apply_affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
#ifdef DGPROBE_ONEDNN
  if (x.is_cpu() && x.scalar_type() == at::kFloat) {
    return onednn_affine(x.flatten(0, -2), weight, bias)
        .unflatten(0, x.sizes().slice(0, x.sizes().size() - 1));
  }
#endif
  return at::linear(x, weight, bias);
}

}  // namespace dgprobe
