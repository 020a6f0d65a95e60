#include "stages/lib/network/kernels/convolver.hpp"

#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/kernels/winograd.hpp"
#ifdef DGPROBE_ONEDNN
#include "stages/lib/network/kernels/onednn_convolver.hpp"
#endif

namespace dgprobe {
namespace {

Tensor channels_first(const Tensor& x) { return x.permute({0, 3, 1, 2}); }
Tensor channels_last(const Tensor& x) { return x.permute({0, 2, 3, 1}); }

Tensor plus(const Tensor& y, const Tensor& residual) {
  return residual.defined() ? y + residual : y;
}

class MatrixConvolver final : public Convolver {
 public:
  explicit MatrixConvolver(Tensor weight) : weight_(std::move(weight)) {}

  Tensor apply(const Tensor& x, const Tensor& bias, const Tensor& residual) override {
    return plus(apply_affine(x, weight_.flatten(1), bias), residual);
  }

  Tensor apply_transposed(const Tensor& u) override {
    return apply_affine(u, weight_.flatten(1).t(), {});
  }

 private:
  Tensor weight_;
};

class TorchConvolver final : public Convolver {
 public:
  TorchConvolver(const Tensor& weight, Window window)
      : weight_(weight.requires_grad() ? weight
                                       : weight.contiguous(at::MemoryFormat::ChannelsLast)),
        window_(window) {}

  Tensor apply(const Tensor& x, const Tensor& bias, const Tensor& residual) override {
    const int64_t extra = window_.pad_after - window_.pad_before;
    const Tensor padded = extra == 0 ? x : at::constant_pad_nd(x, {0, 0, 0, extra, 0, extra});
    return plus(channels_last(at::conv2d(channels_first(padded), weight_, bias, window_.stride,
                                         window_.pad_before)),
                residual);
  }

  Tensor apply_transposed(const Tensor& u) override {
    const int64_t stride = window_.stride;
    const Tensor whole = at::conv_transpose2d(channels_first(u), weight_, {}, stride,
                                              window_.pad_before, /*output_padding=*/stride - 1);
    return channels_last(whole).narrow(1, 0, stride * u.size(1)).narrow(2, 0, stride * u.size(2));
  }

 private:
  Tensor weight_;
  Window window_;
};

}  // namespace

std::unique_ptr<Convolver> make_convolver(const Tensor& weight, Window window) {
  if (is_plain_cpu_float(weight)) {
    if (auto convolver = make_winograd_convolver(weight, window)) return convolver;
#ifdef DGPROBE_ONEDNN
    return make_onednn_convolver(weight, window);
#endif
  }
  if (weight.dim() == 2 || weight.size(2) == 1) return std::make_unique<MatrixConvolver>(weight);
  return std::make_unique<TorchConvolver>(weight, window);
}

}  // namespace dgprobe
