#include "stages/lib/network/kernels/convolver.hpp"

#include "stages/lib/network/kernels/product.hpp"
#ifdef DGPROBE_ONEDNN
#include "stages/lib/network/kernels/onednn_convolver.hpp"
#endif

namespace dgprobe {
namespace {

Tensor channels_first(const Tensor& x) { return x.permute({0, 3, 1, 2}); }
Tensor channels_last(const Tensor& x) { return x.permute({0, 2, 3, 1}); }

class MatrixConvolver final : public Convolver {
 public:
  explicit MatrixConvolver(Weights::Affine weights) : weights_(std::move(weights)) {}

  Tensor apply(const Tensor& x, bool with_bias) override {
    return apply_affine(x, weights_.weight.flatten(1), with_bias ? weights_.bias : Tensor());
  }

  Tensor apply_transposed(const Tensor& u) override {
    return apply_affine(u, weights_.weight.flatten(1).t(), {});
  }

 private:
  Weights::Affine weights_;
};

class TorchConvolver final : public Convolver {
 public:
  TorchConvolver(Weights::Affine weights, Window window)
      : weights_(std::move(weights)), window_(window) {
    if (!weights_.weight.requires_grad()) {
      weights_.weight = weights_.weight.contiguous(at::MemoryFormat::ChannelsLast);
    }
  }

  Tensor apply(const Tensor& x, bool with_bias) override {
    const int64_t extra = window_.pad_after - window_.pad_before;
    const Tensor padded = extra == 0 ? x : at::constant_pad_nd(x, {0, 0, 0, extra, 0, extra});
    return channels_last(at::conv2d(channels_first(padded), weights_.weight,
                                    with_bias ? weights_.bias : Tensor(), window_.stride,
                                    window_.pad_before));
  }

  Tensor apply_transposed(const Tensor& u) override {
    const int64_t stride = window_.stride;
    const Tensor whole = at::conv_transpose2d(channels_first(u), weights_.weight, {}, stride,
                                              window_.pad_before, /*output_padding=*/stride - 1);
    return channels_last(whole).narrow(1, 0, stride * u.size(1)).narrow(2, 0, stride * u.size(2));
  }

 private:
  Weights::Affine weights_;
  Window window_;
};

}  // namespace

std::unique_ptr<Convolver> make_convolver(const Weights::Affine& weights, Window window) {
  const Tensor& weight = weights.weight;
#ifdef DGPROBE_ONEDNN
  if (is_plain_cpu_float(weight)) return make_onednn_convolver(weights, window);
#endif
  if (weight.dim() == 2 || weight.size(2) == 1) return std::make_unique<MatrixConvolver>(weights);
  return std::make_unique<TorchConvolver>(weights, window);
}

}  // namespace dgprobe
