#include "stages/lib/network/kernels/onednn_product.hpp"

#include <omp.h>
#include <torch/csrc/autograd/custom_function.h>

#include <map>

#include "stages/lib/network/kernels/onednn.hpp"
#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

using onednn::memory;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// oneDNN's fast kernels take matrices that are dense by rows or by columns, and no others.
struct Operand {
  explicit Operand(const Tensor& x)
      : by_columns(!x.is_contiguous() && x.mT().is_contiguous()),
        values(by_columns ? x : x.contiguous()) {}

  [[nodiscard]] memory::desc layout() const {
    const memory::dims sizes = values.sizes().vec();
    const size_t last = sizes.size() - 1;
    memory::dims strides(sizes.size(), 1);
    for (size_t axis = last; axis > 0; --axis) strides[axis - 1] = strides[axis] * sizes[axis];
    if (by_columns) strides[last - 1] = std::exchange(strides[last], sizes[last - 1]);
    return {sizes, memory::data_type::f32, strides};
  }

  bool by_columns;
  Tensor values;
};

/// Writes into `y`, which is contiguous.
void multiply(const Tensor& a, const Tensor& b, const Tensor& bias, const Tensor& y) {
  const Operand left(a);
  const Operand right(b);
  const Operand result(y);
  const memory::desc bias_layout =
      bias.defined() ? onednn::floats({1, bias.size(0)}, onednn::Layout::ab) : memory::desc();

  std::vector<int64_t> key{omp_get_max_threads(), static_cast<int64_t>(left.by_columns),
                           static_cast<int64_t>(right.by_columns),
                           static_cast<int64_t>(bias.defined())};
  key.append_range(a.sizes());
  key.append_range(b.sizes());
  thread_local std::map<std::vector<int64_t>, dnnl::matmul> plans;
  dnnl::matmul& plan = plans[key];
  if (!plan) {
    plan = dnnl::matmul(
        {onednn::engine(), left.layout(), right.layout(), bias_layout, result.layout()});
  }

  std::unordered_map<int, memory> arguments{
      {DNNL_ARG_SRC, onednn::wrap(left.layout(), left.values)},
      {DNNL_ARG_WEIGHTS, onednn::wrap(right.layout(), right.values)},
      {DNNL_ARG_DST, onednn::wrap(result.layout(), result.values)}};
  if (bias.defined()) arguments[DNNL_ARG_BIAS] = onednn::wrap(bias_layout, bias);
  onednn::execute(plan, arguments);
}

/// The rows of x are taken this many at a time, each piece by one thread.
constexpr int64_t kPieceRows = 512;

Tensor piece(const Tensor& x, int64_t i) {
  return x.slice(0, i * kPieceRows, (i + 1) * kPieceRows);
}

struct Affine : torch::autograd::Function<Affine> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias) {
    context->save_for_backward({x, weight});
    context->saved_data["biased"] = bias.has_value();
    Tensor y = at::empty({x.size(0), weight.size(0)});
    in_parallel(divided_up(x.size(0), kPieceRows), [&](int64_t i) {
      multiply(piece(x, i), weight.t(), bias.value_or(Tensor()), piece(y, i));
    });
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& cotangents) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor& weight = saved[1];
    const Tensor& u = cotangents[0];
    const Tensor of_x = context->needs_input_grad(0) ? at::empty(x.sizes()) : Tensor();
    const bool trained = context->needs_input_grad(1);
    const bool biased = context->saved_data["biased"].toBool();
    const auto pieces = static_cast<size_t>(divided_up(x.size(0), kPieceRows));
    std::vector<Tensor> of_weight(pieces);
    std::vector<Tensor> of_bias(pieces);
    in_parallel(std::ssize(of_weight), [&](int64_t i) {
      if (of_x.defined()) multiply(piece(u, i), weight, {}, piece(of_x, i));
      if (trained) of_weight[i] = onednn_product(piece(u, i).t(), piece(x, i));
      if (biased) of_bias[i] = piece(u, i).sum(0);
    });
    operations() +=
        2 * static_cast<double>(u.numel() * x.size(1)) * (of_x.defined() && trained ? 2 : 1);
    for (size_t i = 1; i < pieces; ++i) {
      if (trained) of_weight[0] += of_weight[i];
      if (biased) of_bias[0] += of_bias[i];
    }
    return {of_x, of_weight[0], of_bias[0]};
  }
};

}  // namespace

Tensor onednn_product(const Tensor& a, const Tensor& b) {
  std::vector<int64_t> shape = a.sizes().vec();
  for (size_t axis = 0; axis + 2 < shape.size(); ++axis)
    shape[axis] = std::max(shape[axis], b.sizes()[axis]);
  shape.back() = b.size(-1);
  Tensor y = at::empty(shape);
  multiply(a, b, {}, y);
  return y;
}

Tensor onednn_affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return Affine::apply(x, weight, bias.defined() ? std::optional(bias) : std::nullopt);
}

}  // namespace dgprobe
