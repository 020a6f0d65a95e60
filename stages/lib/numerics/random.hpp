#pragma once

#include <cstdint>
#include <string_view>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A stream of random numbers that splits by name. A split depends on the key of its parent and not
/// on what was drawn from it, so no draw depends on the order of execution.
class Random {
 public:
  explicit Random(uint64_t seed) : key_(seed) {}

  [[nodiscard]] Random split(std::string_view name) const;
  [[nodiscard]] Random split(int64_t index) const;
  /// By the values of a tensor.
  [[nodiscard]] Random split(const Tensor& content) const;

  /// `rows` vectors from N(0, I). More rows extend fewer, as each is drawn by itself.
  Tensor normal(int64_t rows, int64_t dimension);
  /// `rows` vectors of ±1.
  Tensor signs(int64_t rows, int64_t dimension);
  Tensor uniform(at::IntArrayRef shape, double low, double high);
  /// From 0 up to, but without, `end`.
  Tensor integers(int64_t count, int64_t end);
  Tensor permutation(int64_t count);

 private:
  at::Generator& generator();

  uint64_t key_;
  at::Generator generator_;
};

}  // namespace dgprobe
