#include "stages/lib/network/kernels/onednn_convolver.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <array>
#include <map>

#include "stages/lib/network/kernels/onednn.hpp"

namespace dgprobe {
namespace {

using namespace onednn;

memory::desc image(const Tensor& x) {
  return floats({x.size(0), x.size(3), x.size(1), x.size(2)}, Layout::nhwc);
}

class OneDnnConvolver final : public Convolver {
 public:
  OneDnnConvolver(const Tensor& weight, Window window)
      : original_(weight.contiguous()), sizes_(weight.sizes().vec()), window_(window) {
    sizes_.resize(4, 1);
  }

  Tensor apply(const Tensor& x, const Tensor& bias, const Tensor& residual) override {
    const int64_t stride = window_.stride;
    Tensor y = at::empty({x.size(0), x.size(1) / stride, x.size(2) / stride, sizes_[0]});
    run(bias.defined() ? Pass::biased : Pass::unbiased, x.contiguous(), y, bias);
    return residual.defined() ? y.add_(residual) : y;
  }

  Tensor apply_transposed(const Tensor& u) override {
    const int64_t stride = window_.stride;
    Tensor x = at::empty({u.size(0), u.size(1) * stride, u.size(2) * stride, sizes_[1]});
    run(Pass::transposed, x, u.contiguous());
    return x;
  }

 private:
  enum class Pass : std::uint8_t { biased, unbiased, transposed };

  struct Plan {
    dnnl::primitive primitive;
    memory weight;
    memory::desc scratch;
  };

  /// `x` is the convolution's input and `y` its output, whichever way the pass goes.
  void run(Pass pass, const Tensor& x, const Tensor& y, const Tensor& bias = {}) {
    const std::array<int64_t, 5> key{static_cast<int64_t>(pass), x.size(0), x.size(1), x.size(2),
                                     at::get_num_threads()};
    auto found = plans_.find(key);
    if (found == plans_.end()) found = plans_.emplace(key, make_plan(pass, x, y)).first;
    const Plan& plan = found->second;

    const Tensor scratch = at::empty(static_cast<int64_t>(plan.scratch.get_size()), at::kByte);
    const bool transposed = pass == Pass::transposed;
    std::unordered_map<int, memory> arguments{
        {transposed ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, wrap(image(x), x)},
        {transposed ? DNNL_ARG_DIFF_DST : DNNL_ARG_DST, wrap(image(y), y)},
        {DNNL_ARG_WEIGHTS, plan.weight},
        {DNNL_ARG_SCRATCHPAD, wrap(plan.scratch, scratch)}};
    if (pass == Pass::biased) arguments[DNNL_ARG_BIAS] = wrap(bias_layout(), bias);
    execute(plan.primitive, arguments);
  }

  [[nodiscard]] memory::desc bias_layout() const { return floats({sizes_[0]}, Layout::a); }

  Plan make_plan(Pass pass, const Tensor& x, const Tensor& y) {
    const memory::desc any_weight = floats(sizes_, Layout::any);
    const memory::dims stride(2, window_.stride);
    const memory::dims before(2, window_.pad_before);
    const memory::dims after(2, window_.pad_after);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

    const dnnl::convolution_forward::primitive_desc forward(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, image(x),
        any_weight, pass == Pass::biased ? bias_layout() : memory::desc(), image(y), stride, before,
        after, attributes);
    const auto plan_of = [&](const auto& description) {
      return Plan{.primitive = dnnl::primitive(description),
                  .weight = packed(description.weights_desc()),
                  .scratch = description.scratchpad_desc()};
    };
    if (pass != Pass::transposed) return plan_of(forward);
    return plan_of(dnnl::convolution_backward_data::primitive_desc(
        engine(), dnnl::algorithm::convolution_direct, image(x), any_weight, image(y), stride,
        before, after, forward, attributes));
  }

  memory packed(const memory::desc& layout) {
    const auto known = std::ranges::find(packed_, layout, &memory::get_desc);
    if (known != packed_.end()) return *known;
    const memory source =
        packed_.empty() ? wrap(floats(sizes_, Layout::oihw), original_) : packed_.front();
    const memory result(layout, engine());
    execute(dnnl::reorder(source, result), {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, result}});
    original_.reset();
    return packed_.emplace_back(result);
  }

  /// It is let go once the weights have been laid out.
  Tensor original_;
  memory::dims sizes_;
  Window window_;
  std::map<std::array<int64_t, 5>, Plan> plans_;
  std::vector<memory> packed_;
};

}  // namespace

std::unique_ptr<Convolver> make_onednn_convolver(const Tensor& weight, Window window) {
  return std::make_unique<OneDnnConvolver>(weight, window);
}

}  // namespace dgprobe
