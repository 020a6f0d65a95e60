#include "stages/lib/network/kernels/cpu_group_norm.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>

// One build runs on any x86-64 processor: the loader picks the widest version that it supports.
#define FOR_EACH_ISA __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

#ifndef __clang__
// glibc has vector versions, but declares them only under -ffast-math.
extern "C" float expf(float) noexcept __attribute__((const, simd("notinbranch")));
#endif

namespace dgprobe {
namespace {

constexpr int64_t kRunPixels = 128;
/// Beyond this, exp leaves the range of a float, and glibc its fast path.
constexpr float kLargestExponent = 80;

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

/// Writes x̂·scale + shift, and if they are wanted, x̂ and r·scale.
FOR_EACH_ISA void normalise(const float* x, int64_t size, int64_t channels, const float* mean,
                            const float* r, const float* scale, const float* shift, float* y,
                            float* normalised, float* factor) {
  for (int64_t at = 0; at < size; at += channels) {
#pragma omp simd
    for (int64_t c = 0; c < channels; ++c)
      y[at + c] = ((x[at + c] - mean[c]) * r[c] * scale[c]) + shift[c];
    if (normalised == nullptr) continue;
#pragma omp simd
    for (int64_t c = 0; c < channels; ++c) {
      normalised[at + c] = (x[at + c] - mean[c]) * r[c];
      factor[at + c] = r[c] * scale[c];
    }
  }
}

[[gnu::always_inline]] inline float sigmoid(float y) {
  const float low = y < -kLargestExponent ? -kLargestExponent : y;
  return 1 / (1 + expf(low > kLargestExponent ? -kLargestExponent : -low));
}

/// In place. Multiplies `factor`, unless it is null, by the slope.
FOR_EACH_ISA void apply_silu(float* y, float* factor, int64_t size) {
  if (factor == nullptr) {
#pragma omp simd
    for (int64_t i = 0; i < size; ++i) y[i] *= sigmoid(y[i]);
    return;
  }
#pragma omp simd
  for (int64_t i = 0; i < size; ++i) {
    const float s = sigmoid(y[i]);
    factor[i] *= s * (1 + (y[i] * (1 - s)));
    y[i] *= s;
  }
}

/// Sums v and x̂·v, after multiplying v by `before` unless that is null.
FOR_EACH_ISA void add_projections(const float* v, const float* before, const float* normalised,
                                  int64_t size, int64_t channels, float* sum, float* weighted_sum) {
  for (int64_t at = 0; at < size; at += channels) {
#pragma omp simd
    for (int64_t c = 0; c < channels; ++c) {
      const float value = before == nullptr ? v[at + c] : v[at + c] * before[at + c];
      sum[c] += value;
      weighted_sum[c] += value * normalised[at + c];
    }
  }
}

FOR_EACH_ISA void project(const float* v, const float* factor, bool factor_first,
                          const float* normalised, int64_t size, int64_t channels,
                          const float* mean, const float* weighted_mean, float* y) {
  for (int64_t at = 0; at < size; at += channels) {
#pragma omp simd
    for (int64_t c = 0; c < channels; ++c) {
      const float along = mean[c] + (normalised[at + c] * weighted_mean[c]);
      y[at + c] = factor_first ? (v[at + c] * factor[at + c]) - along
                               : (v[at + c] - along) * factor[at + c];
    }
  }
}

float* floats(const Tensor& x, int64_t offset = 0) {
  return x.defined() ? x.data_ptr<float>() + offset : nullptr;
}

}  // namespace

Tensor cpu_group_norm(const Tensor& x, const Weights::Affine& weights,
                      const GroupNormOptions& options, std::vector<Tensor>* saved) {
  const Tensor input = x.contiguous();
  const Sweep sweep(input, input.size(0));
  const int64_t channels = sweep.channels;

  // Moments about one of the group's own values, so that a large mean does not cancel the variance.
  Pairs pivots(sweep.items, channels);
  const int64_t width = channels / options.groups;
  for (int64_t item = 0; item < sweep.items; ++item) {
    const float* pixel = floats(input, item * sweep.item_size);
    for (int64_t c = 0; c < channels; c += width)
      std::fill_n(pivots.first(item) + c, width, pixel[c]);
  }
  Pairs sums(sweep.items * sweep.runs, channels);
  sweep([&](const Run& run) {
    add_moments(floats(input, run.offset), run.size, channels, pivots.first(run.item),
                sums.first(run.index), sums.second(run.index));
  });
  Pairs moments = group_means(
      sweep, sums, options.groups, [&](double mean, double square, int64_t item, int64_t c) {
        return std::pair(pivots.first(item)[c] + mean,
                         1 / std::sqrt(std::max(square - (mean * mean), 0.0) + options.epsilon));
      });

  Tensor y = at::empty_like(input);
  const Tensor normalised = saved != nullptr ? at::empty_like(input) : Tensor();
  const Tensor factor = saved != nullptr ? at::empty_like(input) : Tensor();
  sweep([&](const Run& run) {
    normalise(floats(input, run.offset), run.size, channels, moments.first(run.item),
              moments.second(run.item), floats(weights.weight), floats(weights.bias),
              floats(y, run.offset), floats(normalised, run.offset), floats(factor, run.offset));
    if (options.silu) apply_silu(floats(y, run.offset), floats(factor, run.offset), run.size);
  });
  if (saved != nullptr) *saved = {normalised, factor};
  return y;
}

Tensor cpu_group_norm_derivative(const Tensor& v, const Tensor& normalised, const Tensor& factor,
                                 int64_t groups, bool transposed) {
  const Tensor input = v.contiguous();
  const Sweep sweep(input, normalised.size(0));
  Pairs sums(sweep.items * sweep.runs, sweep.channels);
  sweep([&](const Run& run) {
    add_projections(floats(input, run.offset),
                    transposed ? floats(factor, run.shared_offset) : nullptr,
                    floats(normalised, run.shared_offset), run.size, sweep.channels,
                    sums.first(run.index), sums.second(run.index));
  });
  Pairs means = group_means(
      sweep, sums, groups,
      [](double mean, double weighted, int64_t, int64_t) { return std::pair(mean, weighted); });

  Tensor y = at::empty_like(input);
  sweep([&](const Run& run) {
    project(floats(input, run.offset), floats(factor, run.shared_offset), transposed,
            floats(normalised, run.shared_offset), run.size, sweep.channels, means.first(run.item),
            means.second(run.item), floats(y, run.offset));
  });
  return y;
}

}  // namespace dgprobe
