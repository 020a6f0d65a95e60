#include "stages/lib/models/onednn_row_step.hpp"

#include "stages/lib/network/kernels/onednn.hpp"
#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/kernels/vector_math.hpp"
#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

using onednn::memory;

constexpr size_t kBlocks = RowNetwork::kBlocks;

FOR_EACH_ISA void silu(float* x, float* slope, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) {
    const float gate = sweeps::logistic(x[i]);
    slope[i] = gate * (1 + (x[i] * (1 - gate)));
    x[i] *= gate;
  }
}

/// The two ends of a pass, where each value has its own factors. All are [rows, axes].
struct Ends {
  int64_t n;
  const float* x0;
  const float* noise;
  float sign;  ///< Of the noise.
  const float* s;
  const float* input;
  const float* skip;
  const float* gain;
  float weight;  ///< Of a squared error in the loss.
};

FOR_EACH_ISA void enter(Ends ends, float* y) {
#pragma omp simd
  for (int64_t i = 0; i < ends.n; ++i)
    y[i] = (ends.x0[i] + (ends.sign * ends.s[i] * ends.noise[i])) * ends.input[i];
}

/// Turns F into its cotangent, adds to that of the gains' logarithms, and returns the loss.
FOR_EACH_ISA float leave(Ends ends, float* f, float* of_gains) {
  float loss = 0;
#pragma omp simd reduction(+ : loss)
  for (int64_t i = 0; i < ends.n; ++i) {
    const float noise = ends.sign * ends.noise[i];
    const float correction = f[i] * ends.gain[i];
    const float error = correction + ((ends.x0[i] + (ends.s[i] * noise)) * ends.skip[i]) - noise;
    loss += error * error;
    f[i] = 2 * ends.weight * error * ends.gain[i];
    of_gains[i] += 2 * ends.weight * error * correction * RowNetwork::kGainRate;
  }
  return ends.weight * loss;
}

/// The gains from their logarithms, in place.
FOR_EACH_ISA void raise(float* gain, const float* output, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i)
    gain[i] = sweeps::exponential(RowNetwork::kGainRate * gain[i]) * output[i];
}

float* values(const Tensor& x) { return x.data_ptr<float>(); }

/// Work on tensors that keep their places, and that must outlive it.
class Plan {
 public:
  void then(std::function<void()> work) { steps_.push_back(std::move(work)); }

  /// y = a·b, or y = a·b `operation` `other`, where `other` may be y.
  void product(const Tensor& y, const Tensor& a, const Tensor& b,
               dnnl::algorithm operation = dnnl::algorithm::undef, const Tensor& other = {}) {
    std::unordered_map<int, memory> arguments{
        {DNNL_ARG_SRC, wrapped(a)}, {DNNL_ARG_WEIGHTS, wrapped(b)}, {DNNL_ARG_DST, wrapped(y)}};
    dnnl::post_ops after;
    if (other.is_same(y)) {
      after.append_sum();
    } else if (other.defined()) {
      after.append_binary(operation, layout_of(other));
      arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = wrapped(other);
    }
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(after);
    const dnnl::matmul primitive(
        {onednn::engine(), layout_of(a), layout_of(b), layout_of(y), attributes});
    then([primitive, arguments, work = 2 * static_cast<double>(a.numel() * b.size(1))] {
      onednn::execute(primitive, arguments);
      operations() += work;
    });
  }

  void run() const {
    for (const auto& step : steps_) step();
  }

 private:
  static memory::desc layout_of(const Tensor& x) {
    return onednn::floats(x.sizes().vec(),
                          x.is_contiguous() ? onednn::Layout::ab : onednn::Layout::ba);
  }
  static memory wrapped(const Tensor& x) { return onednn::wrap(layout_of(x), x); }

  std::vector<std::function<void()>> steps_;
};

class FusedStep {
 public:
  FusedStep(const RowNetwork& network, const Tensor& levels)
      : network_(network), scales_(network.scales(levels)) {
    const RepeatableTraining one_thread;
    s_ = levels.expand_as(scales_.skip).contiguous();
    scales_.input = scales_.input.expand_as(s_).contiguous();
    for (Tensor* buffer : {&y_, &f_, &gain_, &of_gains_}) *buffer = at::empty_like(s_);
    layer_gradients_ = at::empty_like(network.layers());
    gain_gradients_ = at::empty_like(network.log_gains());
    start_.product(gain_, scales_.octaves, network.log_gains());
    start_.then([this] { raise(values(gain_), values(scales_.output), gain_.numel()); });
    lay_out();
    end_.product(gain_gradients_, scales_.octaves.t(), of_gains_);
  }

  Tensor loss(const Tensor& x0, const Tensor& noise) {
    start_.run();
    of_gains_.zero_();
    float total = 0;
    for (const size_t half : {0, 1}) {
      const Ends ends{.n = s_.numel(),
                      .x0 = values(x0),
                      .noise = values(noise),
                      .sign = half == 0 ? 1.0F : -1.0F,
                      .s = values(s_),
                      .input = values(scales_.input),
                      .skip = values(scales_.skip),
                      .gain = values(gain_),
                      .weight = 0.5F / static_cast<float>(s_.size(0))};
      enter(ends, values(y_));
      forward_.run();
      total += leave(ends, values(f_), values(of_gains_));
      backward_.at(half).run();
    }
    end_.run();
    network_.layers().mutable_grad() = layer_gradients_;
    network_.log_gains().mutable_grad() = gain_gradients_;
    return at::scalar_tensor(total);
  }

 private:
  void lay_out() {
    using enum dnnl::algorithm;
    const RowNetwork::Layers weights(network_.layers().detach(), s_.size(1));
    const RowNetwork::Layers gradients(layer_gradients_, s_.size(1));
    const auto buffer = [&] {
      return buffers_.emplace_back(at::empty({s_.size(0), RowNetwork::kWidth}));
    };
    Tensors streams{buffer()};
    Tensors hidden;
    Tensors slopes;
    forward_.product(streams[0], scales_.octaves, weights.of_octaves);
    forward_.product(streams[0], y_, weights.first, binary_add, streams[0]);
    for (size_t i = 0; i < kBlocks; ++i) {
      for (Tensors* kept : {&streams, &hidden, &slopes}) kept->push_back(buffer());
      forward_.product(hidden[i], streams[i], weights.in.at(i));
      forward_.then(
          [x = hidden[i], slope = slopes[i]] { silu(values(x), values(slope), x.numel()); });
      forward_.product(streams[i + 1], hidden[i], weights.out.at(i), binary_add, streams[i]);
    }
    forward_.product(f_, streams.back(), weights.last);

    // Each cotangent takes the place of a value that is no longer needed.
    const Tensor& u = streams.back();
    for (Plan& plan : backward_) {
      const auto gradient = [&](const Tensor& y, const Tensor& a, const Tensor& b) {
        plan.product(y, a.t(), b, binary_add, &plan == backward_.data() ? Tensor() : y);
      };
      gradient(gradients.last.t(), f_, streams.back());
      plan.product(u, f_, weights.last.t());
      for (size_t i = kBlocks; i-- > 0;) {
        gradient(gradients.out.at(i), hidden[i], u);
        plan.product(hidden[i], u, weights.out.at(i).t(), binary_mul, slopes[i]);
        gradient(gradients.in.at(i), streams[i], hidden[i]);
        plan.product(u, hidden[i], weights.in.at(i).t(), binary_add, u);
      }
      gradient(gradients.first, y_, u);
      gradient(gradients.of_octaves, scales_.octaves, u);
    }
  }

  RowNetwork network_;
  RowNetwork::Scales scales_;
  Tensor s_;
  Tensor y_;
  Tensor f_;
  Tensor gain_;
  Tensor of_gains_;
  Tensor layer_gradients_;
  Tensor gain_gradients_;
  Tensors buffers_;
  Plan start_;
  Plan forward_;
  /// The second, for −n, adds to the gradients of the first.
  std::array<Plan, 2> backward_;
  Plan end_;
};

}  // namespace

PairedLoss fused_row_step(const RowNetwork& network, const Tensor& levels) {
  return [step = std::make_shared<FusedStep>(network, levels)](
             const Tensor& x0, const Tensor& noise) { return step->loss(x0, noise); };
}

}  // namespace dgprobe
