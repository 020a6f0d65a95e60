#include "stages/lib/network/kernels/channel_map.hpp"

#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <cmath>

#include "stages/lib/network/kernels/parallel.hpp"

namespace dgprobe {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kRunPixels = 128;

/// The rows of a table.
enum Row : std::uint8_t { kMean, kR, kGain, kShift, kRows };

float* floats(const Tensor& x, int64_t offset = 0) { return x.data_ptr<float>() + offset; }

/// Two numbers for each channel of each of some runs or items.
class Pairs {
 public:
  Pairs(int64_t count, int64_t channels)
      : channels_(channels), values_(static_cast<size_t>(2 * count * channels)) {}

  sweeps::Pair operator[](int64_t i) {
    float* first = values_.data() + (2 * i * channels_);
    return {.first = first, .second = first + channels_};
  }

  [[nodiscard]] Tensor as_tensor() const { return at::tensor(values_).view({-1, 2, channels_}); }

 private:
  int64_t channels_;
  std::vector<float> values_;
};

/// The map at the input x, for a batch of `items`. If x has one item, they all share it.
class Map {
 public:
  Map(const std::vector<Tensor>& saved, const ChannelOptions& options, int64_t items)
      : x_(saved[0]),
        table_(saved[1]),
        options_(options),
        items_(items),
        channels_(x_.size(-1)),
        item_size_(x_.numel() / x_.size(0)),
        runs_(divided_up(item_size_, kRunPixels * channels_)) {}

  /// Fills the table.
  void measure(const Tensor& scale, const Tensor& shift) const {
    for (int64_t item = 0; item < items_; ++item) {
      std::fill_n(row(item, kMean), channels_, 0);
      std::fill_n(row(item, kR), channels_, 1);
    }
    if (options_.groups > 0) normalise();
    for (int64_t item = 0; item < items_; ++item) {
      const int64_t start = item * channels_ % scale.numel();
      std::transform(row(item, kR), row(item, kGain), floats(scale, start), row(item, kGain),
                     std::multiplies());
      std::copy_n(floats(shift, start), channels_, row(item, kShift));
    }
  }

  [[nodiscard]] Tensor output() const {
    Tensor y = at::empty_like(x_);
    sweep([&](const sweeps::Run& run, int64_t at, int64_t) { sweeps::apply(run, floats(y, at)); });
    return y;
  }

  [[nodiscard]] Tensor tangent(const Tensor& v) const {
    Pairs sums(items_ * runs_, channels_);
    if (options_.groups > 0) {
      sweep([&](const sweeps::Run& run, int64_t at, int64_t i) {
        sweeps::add_projections(run, floats(v, at), sums[i]);
      });
    }
    return project(v, group_means(sums, false), true, at::empty_like(v));
  }

  /// Also each run's share of the gradients of the shift and the scale.
  [[nodiscard]] std::pair<Tensor, Pairs> adjoint(const Tensor& u) const {
    Pairs sums(items_ * runs_, channels_);
    Tensor y = at::empty_like(u);
    sweep([&](const sweeps::Run& run, int64_t at, int64_t i) {
      sweeps::pull_back(run, floats(u, at), floats(y, at), sums[i]);
    });
    if (options_.groups > 0) y = project(y, group_means(sums, true), false, y);
    return {y, std::move(sums)};
  }

 private:
  [[nodiscard]] float* row(int64_t item, Row which) const {
    return floats(table_, ((item % x_.size(0) * kRows) + which) * channels_);
  }

  /// `work` gets each run, its offset in the batch, and its number.
  template <class Work>
  void sweep(const Work& work) const {
    in_parallel(items_ * runs_, [&](int64_t i) {
      const int64_t item = i / runs_;
      const int64_t start = i % runs_ * kRunPixels * channels_;
      const sweeps::Run run{.x = floats(x_, (item % x_.size(0) * item_size_) + start),
                            .size = std::min(kRunPixels * channels_, item_size_ - start),
                            .channels = channels_,
                            .mean = row(item, kMean),
                            .r = row(item, kR),
                            .gain = row(item, kGain),
                            .shift = row(item, kShift),
                            .f = options_.activation};
      work(run, (item * item_size_) + start, i);
    });
  }

  /// From each run's sums to each item's means over each group, which may weigh each channel by its
  /// gain. With no groups they are zero.
  Pairs group_means(Pairs& sums, bool weighted) const {
    Pairs means(items_, channels_);
    for (int64_t i = 0; i < items_ * options_.groups; ++i) {
      const int64_t item = i / options_.groups;
      const int64_t width = channels_ / options_.groups;
      const int64_t start = i % options_.groups * width;
      const float* gain = row(item, kGain);
      double first = 0;
      double second = 0;
      for (int64_t run = item * runs_; run < (item + 1) * runs_; ++run) {
        for (int64_t c = start; c < start + width; ++c) {
          first += sums[run].first[c] * (weighted ? gain[c] : 1);
          second += sums[run].second[c] * (weighted ? gain[c] : 1);
        }
      }
      const double share = static_cast<double>(options_.groups) / static_cast<double>(item_size_);
      std::fill_n(means[item].first + start, width, static_cast<float>(first * share));
      std::fill_n(means[item].second + start, width, static_cast<float>(second * share));
    }
    return means;
  }

  void normalise() const {
    // Moments about the mean of a few of the group's values, so that a large mean does not cancel
    // the variance.
    const int64_t width = channels_ / options_.groups;
    const int64_t pixels = item_size_ / channels_;
    for (int64_t item = 0; item < items_; ++item) {
      for (int64_t c = 0; c < channels_; c += width) {
        float pivot = 0;
        for (int64_t k = 1; k < 8; k += 2)
          pivot += *floats(x_, (item * item_size_) + (k * (pixels + 1) / 9 % pixels * channels_) +
                                   c + (k * width / 8)) /
                   4;
        std::fill_n(row(item, kMean) + c, width, pivot);
      }
    }
    Pairs sums(items_ * runs_, channels_);
    sweep([&](const sweeps::Run& run, int64_t, int64_t i) { sweeps::add_moments(run, sums[i]); });
    Pairs moments = group_means(sums, false);
    for (int64_t item = 0; item < items_; ++item) {
      for (int64_t c = 0; c < channels_; c += width) {
        const double mean = moments[item].first[c];
        const double variance = std::max(moments[item].second[c] - (mean * mean), 0.0);
        std::fill_n(row(item, kMean) + c, width, static_cast<float>(row(item, kMean)[c] + mean));
        std::fill_n(row(item, kR) + c, width,
                    static_cast<float>(1 / std::sqrt(variance + options_.epsilon)));
      }
    }
  }

  [[nodiscard]] Tensor project(const Tensor& v, Pairs means, bool scales, Tensor y) const {
    sweep([&](const sweeps::Run& run, int64_t at, int64_t i) {
      sweeps::project(run, floats(v, at), means[i / runs_], scales, floats(y, at));
    });
    return y;
  }

  Tensor x_;
  Tensor table_;
  ChannelOptions options_;
  int64_t items_;
  int64_t channels_;
  int64_t item_size_;
  int64_t runs_;
};

struct Recorded : torch::autograd::Function<Recorded> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& scale,
                        const Tensor& /*shift*/, const Tensor& table,
                        const ChannelOptions& options) {
    context->save_for_backward({x, table, scale});
    context->saved_data = {{"groups", options.groups},
                           {"silu", options.activation.silu},
                           {"leak", options.activation.leak}};
    return Map({x, table}, options, x.size(0)).output();
  }

  static variable_list backward(AutogradContext* context, const variable_list& cotangents) {
    const variable_list saved = context->get_saved_variables();
    auto& data = context->saved_data;
    const ChannelOptions options{
        .groups = data["groups"].toInt(),
        .activation = {.silu = data["silu"].toBool(),
                       .leak = static_cast<float>(data["leak"].toDouble())}};
    const Tensor& scale = saved[2];
    const auto [x, sums] =
        Map(saved, options, saved[0].size(0)).adjoint(cotangents[0].contiguous());
    const int64_t channels = x.size(-1);
    const Tensor both = sums.as_tensor().view({scale.numel() / channels, -1, 2, channels}).sum(1);
    return {x, both.select(1, 1).view_as(scale), both.select(1, 0).view_as(scale), {}, {}};
  }
};

}  // namespace

Tensor channel_map(const Tensor& x, const Tensor& scale, const Tensor& shift,
                   const ChannelOptions& options, std::vector<Tensor>* saved) {
  const std::vector<Tensor> state{x.contiguous(), at::empty({x.size(0), kRows, x.size(-1)})};
  const Map map(state, options, x.size(0));
  map.measure(scale.contiguous(), shift.contiguous());
  if (saved != nullptr) *saved = state;
  if (!x.requires_grad() && !scale.requires_grad()) return map.output();
  return Recorded::apply(state[0], scale, shift, state[1], options);
}

Tensor channel_map_tangent(const Tensor& v, const std::vector<Tensor>& saved,
                           const ChannelOptions& options) {
  return Map(saved, options, v.size(0)).tangent(v.contiguous());
}

Tensor channel_map_adjoint(const Tensor& u, const std::vector<Tensor>& saved,
                           const ChannelOptions& options) {
  return Map(saved, options, u.size(0)).adjoint(u.contiguous()).first;
}

}  // namespace dgprobe
