#include "stages/lib/network/kernels/product.hpp"

#ifdef DGPROBE_ONEDNN

#include <oneapi/dnnl/dnnl.h>
#include <torch/csrc/autograd/custom_function.h>

#include <stdexcept>

namespace dgprobe {
namespace {

/// A matrix whose rows, or whose columns, are contiguous.
struct Operand {
  explicit Operand(const Tensor& matrix) {
    const bool by_columns = matrix.stride(1) != 1 && matrix.stride(0) == 1 && matrix.stride(1) >= matrix.size(0);
    rows = by_columns ? matrix.t() : matrix;
    if (rows.stride(1) != 1 || rows.stride(0) < rows.size(1)) rows = rows.clone(at::MemoryFormat::Contiguous);
    layout = by_columns ? 'T' : 'N';
  }

  Tensor rows;
  char layout;
};

/// c = a·b + keep·c, over any leading axes. Those of size 1 broadcast.
void multiply(const Tensor& a, const Tensor& b, float keep, const Tensor& c) {
  if (c.dim() > 2) {
    for (int64_t i = 0; i < c.size(0); ++i) multiply(a[i % a.size(0)], b[i % b.size(0)], keep, c[i]);
    return;
  }
  const Operand left(a);
  const Operand right(b);
  const dnnl_status_t status = dnnl_sgemm(
      left.layout, right.layout, c.size(0), c.size(1), a.size(1), 1, left.rows.const_data_ptr<float>(),
      left.rows.stride(0), right.rows.const_data_ptr<float>(), right.rows.stride(0), keep,
      c.data_ptr<float>(), c.size(1));
  if (status != dnnl_success) throw std::runtime_error("oneDNN could not multiply two matrices");
}

struct Affine : torch::autograd::Function<Affine> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x,
                        const Tensor& weight, const std::optional<Tensor>& bias) {
    context->save_for_backward({x, weight});
    context->saved_data["biased"] = bias.has_value();
    Tensor y = at::empty({x.size(0), weight.size(0)});
    if (bias) y.copy_(*bias);
    multiply(x, weight.t(), bias ? 1 : 0, y);
    return y;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& cotangents) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const Tensor& u = cotangents[0];
    return {context->needs_input_grad(0) ? product(u, saved[1]) : Tensor(),
            context->needs_input_grad(1) ? product(u.t(), saved[0]) : Tensor(),
            context->saved_data["biased"].toBool() ? u.sum(0) : Tensor()};
  }
};

}  // namespace

Tensor product(const Tensor& a, const Tensor& b) {
  const bool recorded = at::GradMode::is_enabled() && (a.requires_grad() || b.requires_grad());
  if (!is_cpu_float(a) || recorded) return at::matmul(a, b);
  std::vector<int64_t> shape = a.sizes().vec();
  for (size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    shape[axis] = std::max(shape[axis], b.sizes()[axis]);
  }
  shape.back() = b.size(-1);
  Tensor c = at::empty(shape);
  multiply(a, b, 0, c);
  return c;
}

Tensor apply_affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (!is_cpu_float(x)) return at::linear(x, weight, bias);
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = weight.size(0);
  const std::optional<Tensor> shift = bias.defined() ? std::optional(bias) : std::nullopt;
  return Affine::apply(x.reshape({-1, x.size(-1)}), weight, shift).view(shape);
}

}  // namespace dgprobe

#else

namespace dgprobe {

Tensor product(const Tensor& a, const Tensor& b) { return at::matmul(a, b); }

Tensor apply_affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return at::linear(x, weight, bias);
}

}  // namespace dgprobe

#endif
