#include "stages/lib/network/kernels/cpu_group_norm.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>

#include "stages/lib/network/kernels/simd.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kRunPixels = 128;

/// Some pixels of one item.
struct Run {
  int64_t index;
  int64_t item;
  int64_t offset;         ///< Into a tensor with the whole batch.
  int64_t shared_offset;  ///< Into a saved tensor, which may have just one item.
  int64_t size;
};

struct Sweep {
  Sweep(const Tensor& x, int64_t saved_items)
      : items(x.size(0)),
        channels(x.size(-1)),
        item_size(x.numel() / items),
        run_size(kRunPixels * channels),
        runs((item_size + run_size - 1) / run_size),
        shared(saved_items == 1) {}

  template <class Work>
  void operator()(const Work& work) const {
    at::parallel_for(0, items * runs, 2, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const int64_t start = index % runs * run_size;
        const int64_t offset = (index / runs * item_size) + start;
        work(Run{.index = index,
                 .item = index / runs,
                 .offset = offset,
                 .shared_offset = shared ? start : offset,
                 .size = std::min(run_size, item_size - start)});
      }
    });
  }

  int64_t items;
  int64_t channels;
  int64_t item_size;
  int64_t run_size;
  int64_t runs;
  bool shared;
};

/// Two numbers for each channel of each of some runs or items.
class Pairs {
 public:
  Pairs(int64_t count, int64_t channels)
      : channels_(channels), values_(static_cast<size_t>(2 * count * channels)) {}
  float* first(int64_t i) { return values_.data() + (2 * i * channels_); }
  float* second(int64_t i) { return first(i) + channels_; }

 private:
  int64_t channels_;
  std::vector<float> values_;
};

/// From each run's sums for each channel to each item's means over each group. `finish` may replace
/// those, given the item and the group's first channel.
template <class Finish>
Pairs group_means(const Sweep& sweep, Pairs& sums, int64_t groups, const Finish& finish) {
  Pairs means(sweep.items, sweep.channels);
  const int64_t width = sweep.channels / groups;
  const double count = static_cast<double>(sweep.item_size) / static_cast<double>(groups);
  for (int64_t item = 0; item < sweep.items; ++item) {
    for (int64_t start = 0; start < sweep.channels; start += width) {
      double first = 0;
      double second = 0;
      for (int64_t run = item * sweep.runs; run < (item + 1) * sweep.runs; ++run) {
        for (int64_t c = start; c < start + width; ++c) {
          first += sums.first(run)[c];
          second += sums.second(run)[c];
        }
      }
      const auto [a, b] = finish(first / count, second / count, item, start);
      std::fill_n(means.first(item) + start, width, static_cast<float>(a));
      std::fill_n(means.second(item) + start, width, static_cast<float>(b));
    }
  }
  return means;
}

FOR_EACH_ISA void add_moments(const float* x, int64_t size, int64_t channels, const float* pivot,
                              float* sum, float* sum_of_squares) {
  for (int64_t at = 0; at < size; at += channels) {
#pragma omp simd
    for (int64_t c = 0; c < channels; ++c) {
      const float shifted = x[at + c] - pivot[c];
      sum[c] += shifted;
      sum_of_squares[c] += shifted * shifted;
    }
  }
}

/// One item's numbers for each channel. Before the activation, y = (x − mean)·gain + shift.
struct Channels {
  static constexpr int64_t kRows = 4;

  Channels(const Tensor& table, int64_t item)
      : count(table.size(2)),
        mean(table.data_ptr<float>() + (item % table.size(0) * kRows * count)),
        r(mean + count),
        gain(r + count),
        shift(gain + count) {}

  [[nodiscard, gnu::always_inline]] float normalised(float x, int64_t c) const {
    return (x - mean[c]) * r[c];
  }

  [[nodiscard, gnu::always_inline]] float affine(float x, int64_t c) const {
    return ((x - mean[c]) * gain[c]) + shift[c];
  }

  /// F·r. As r is constant over a group, it commutes with N.
  [[nodiscard, gnu::always_inline]] float factor(float x, int64_t c, bool silu) const {
    if (!silu) return gain[c];
    const float y = affine(x, c);
    const float s = logistic(y);
    return gain[c] * s * (1 + (y * (1 - s)));
  }

  int64_t count;
  float* mean;
  float* r;
  float* gain;
  float* shift;
};

FOR_EACH_ISA void normalise(const float* x, int64_t size, Channels channels, bool silu, float* y) {
  for (int64_t at = 0; at < size; at += channels.count) {
#pragma omp simd
    for (int64_t c = 0; c < channels.count; ++c) {
      const float value = channels.affine(x[at + c], c);
      y[at + c] = silu ? value * logistic(value) : value;
    }
  }
}

/// Sums v and x̂·v. Unless `scaled` is null, v is first multiplied by the factor and written there.
FOR_EACH_ISA void add_projections(const float* v, const float* x, int64_t size, Channels channels,
                                  bool silu, float* scaled, float* sum, float* weighted_sum) {
  for (int64_t at = 0; at < size; at += channels.count) {
    if (scaled != nullptr) {
#pragma omp simd
      for (int64_t c = 0; c < channels.count; ++c)
        scaled[at + c] = v[at + c] * channels.factor(x[at + c], c, silu);
    }
    const float* values = scaled != nullptr ? scaled : v;
#pragma omp simd
    for (int64_t c = 0; c < channels.count; ++c) {
      sum[c] += values[at + c];
      weighted_sum[c] += values[at + c] * channels.normalised(x[at + c], c);
    }
  }
}

/// Writes v − mean − x̂·weighted_mean, times the factor if `scales`. `y` may be `v`.
FOR_EACH_ISA void project(const float* v, const float* x, int64_t size, Channels channels,
                          bool silu, bool scales, const float* mean, const float* weighted_mean,
                          float* y) {
  for (int64_t at = 0; at < size; at += channels.count) {
#pragma omp simd
    for (int64_t c = 0; c < channels.count; ++c) {
      const float rest = v[at + c] - mean[c] - (channels.normalised(x[at + c], c) * weighted_mean[c]);
      y[at + c] = scales ? rest * channels.factor(x[at + c], c, silu) : rest;
    }
  }
}

float* floats(const Tensor& x, int64_t offset = 0) { return x.data_ptr<float>() + offset; }

/// The `Channels` of each item.
Tensor measure(const Tensor& x, const Sweep& sweep, const Weights::Affine& weights,
               const GroupNormOptions& options) {
  const int64_t count = sweep.channels;
  // Moments about one of the group's own values, so that a large mean does not cancel the variance.
  Pairs pivots(sweep.items, count);
  const int64_t width = count / options.groups;
  for (int64_t item = 0; item < sweep.items; ++item) {
    const float* pixel = floats(x, item * sweep.item_size);
    for (int64_t c = 0; c < count; c += width) std::fill_n(pivots.first(item) + c, width, pixel[c]);
  }
  Pairs sums(sweep.items * sweep.runs, count);
  sweep([&](const Run& run) {
    add_moments(floats(x, run.offset), run.size, count, pivots.first(run.item),
                sums.first(run.index), sums.second(run.index));
  });
  Pairs moments = group_means(
      sweep, sums, options.groups, [&](double mean, double square, int64_t item, int64_t c) {
        return std::pair(pivots.first(item)[c] + mean,
                         1 / std::sqrt(std::max(square - (mean * mean), 0.0) + options.epsilon));
      });

  Tensor table = at::empty({sweep.items, Channels::kRows, count});
  for (int64_t item = 0; item < sweep.items; ++item) {
    const Channels channels(table, item);
    std::copy_n(moments.first(item), 2 * count, channels.mean);
    std::transform(channels.r, channels.r + count, floats(weights.weight), channels.gain,
                   std::multiplies());
    std::copy_n(floats(weights.bias), count, channels.shift);
  }
  return table;
}

}  // namespace

Tensor cpu_group_norm(const Tensor& x, const Weights::Affine& weights,
                      const GroupNormOptions& options, std::vector<Tensor>* saved) {
  const Tensor input = x.contiguous();
  const Sweep sweep(input, input.size(0));
  const Tensor table = measure(input, sweep, weights, options);
  Tensor y = at::empty_like(input);
  sweep([&](const Run& run) {
    normalise(floats(input, run.offset), run.size, {table, run.item}, options.silu,
              floats(y, run.offset));
  });
  if (saved != nullptr) *saved = {input, table};
  return y;
}

Tensor cpu_group_norm_derivative(const Tensor& v, const std::vector<Tensor>& saved,
                                 const GroupNormOptions& options, bool transposed) {
  const Tensor input = v.contiguous();
  const Tensor& x = saved[0];
  const Tensor& table = saved[1];
  const Sweep sweep(input, x.size(0));
  Tensor y = at::empty_like(input);
  Pairs sums(sweep.items * sweep.runs, sweep.channels);
  sweep([&](const Run& run) {
    add_projections(floats(input, run.offset), floats(x, run.shared_offset), run.size,
                    {table, run.item}, options.silu, transposed ? floats(y, run.offset) : nullptr,
                    sums.first(run.index), sums.second(run.index));
  });
  Pairs means = group_means(
      sweep, sums, options.groups,
      [](double mean, double weighted, int64_t, int64_t) { return std::pair(mean, weighted); });
  sweep([&](const Run& run) {
    project(floats(transposed ? y : input, run.offset), floats(x, run.shared_offset), run.size,
            {table, run.item}, options.silu, !transposed, means.first(run.item),
            means.second(run.item), floats(y, run.offset));
  });
  return y;
}

}  // namespace dgprobe
