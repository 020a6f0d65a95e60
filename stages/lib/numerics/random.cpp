#include "stages/lib/numerics/random.hpp"

#include <ATen/CPUGeneratorImpl.h>

namespace dgprobe {
namespace {

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

}  // namespace

Random Random::split(std::string_view name) const {
  uint64_t key = mix(mix(key_) ^ name.size());
  for (const char byte : name) key = mix(key ^ static_cast<unsigned char>(byte));
  return Random(key);
}

Random Random::split(int64_t index) const {
  return Random(mix(mix(~key_) ^ static_cast<uint64_t>(index)));
}

Random Random::split(const Tensor& content) const {
  const Tensor values = content.to(at::kFloat).contiguous() + 0.0;  // -0 becomes 0
  return split(
      std::string_view(static_cast<const char*>(values.const_data_ptr()), values.nbytes()));
}

at::Generator& Random::generator() {
  if (!generator_.defined()) generator_ = at::make_generator<at::CPUGeneratorImpl>(mix(key_));
  return generator_;
}

Tensor Random::normal(int64_t rows, int64_t dimension) {
  Tensor draws = at::empty({rows, dimension});
  for (int64_t row = 0; row < rows; ++row) draws[row].normal_(0, 1, generator());
  return draws;
}

Tensor Random::signs(int64_t rows, int64_t dimension) {
  return at::randint(2, {rows, dimension}, generator(), at::kFloat).mul_(2).sub_(1);
}

Tensor Random::uniform(at::IntArrayRef shape, double low, double high) {
  return at::empty(shape).uniform_(low, high, generator());
}

Tensor Random::integers(int64_t count, int64_t end) {
  return at::randint(end, {count}, generator(), at::kLong);
}

Tensor Random::permutation(int64_t count) { return at::randperm(count, generator(), at::kLong); }

}  // namespace dgprobe
