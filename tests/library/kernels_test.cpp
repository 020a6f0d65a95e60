#include <ATen/Parallel.h>

#include "stages/lib/models/luo_hu.hpp"
#include "stages/lib/network/kernels/channel_map.hpp"
#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/kernels/winograd.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

constexpr Window kSame{.pad_before = 1, .pad_after = 1};

/// Runs `work` with this many threads.
template <class Work>
auto with_threads(int threads, const Work& work) {
  const int before = at::get_num_threads();
  at::set_num_threads(threads);
  auto result = work();
  at::set_num_threads(before);
  return result;
}

/// In double precision, for [B, H, W, C] images.
Tensor direct(const Tensor& x, const Tensor& weight, bool transposed) {
  const Tensor image = x.permute({0, 3, 1, 2}).to(at::kDouble);
  const Tensor exact = weight.to(at::kDouble);
  return (transposed ? at::conv_transpose2d(image, exact, {}, 1, 1)
                     : at::conv2d(image, exact, {}, 1, at::IntArrayRef{1, 1}))
      .permute({0, 2, 3, 1});
}

TEST(Winograd, MatchesTheDirectSumsForAnyShapeAndThreads) {
  for (int64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random = Random(11).split(seed);
    const auto up_to = [&](int64_t most) { return 1 + random.integers(1, most).item<int64_t>(); };
    const int64_t outputs = 16 * up_to(7);
    const Tensor x = random.uniform({up_to(5), up_to(23), up_to(23), 16 * up_to(4)}, -1, 1);
    const Tensor u = random.uniform({x.size(0), x.size(1), x.size(2), outputs}, -1, 1);
    const Tensor weight = random.uniform({outputs, x.size(3), 3, 3}, -1, 1);
    const Tensor bias = random.uniform(outputs, -1, 1);
    const auto convolver = make_winograd_convolver(weight, kSame);
    if (convolver == nullptr) GTEST_SKIP() << "the processor has no AVX2";

    const Tensor y = with_threads(3, [&] { return convolver->apply(x, bias, u); });
    EXPECT_LT(relative_error(y, direct(x, weight, false) + bias + u), 3e-6);
    EXPECT_LT(relative_error(convolver->apply_transposed(u), direct(u, weight, true)), 3e-6);
    EXPECT_TRUE(with_threads(1, [&] {
                  return convolver->apply(x.slice(0, -1), bias, u.slice(0, -1));
                }).equal(y.slice(0, -1)));
  }
}

TEST(Winograd, InBfloat16RoundsButHasNoBias) {
  Random random(12);
  const Tensor x = random.uniform({2, 17, 30, 48}, -1, 1);
  const Tensor weight = random.uniform({80, 48, 3, 3}, -1, 1);
  const Tensor exact = direct(x, weight, false);
  try {
    const Bf16Products rounded;
    const Tensor y = make_winograd_convolver(weight, kSame)->apply(x, {}, {});
    EXPECT_THAT(relative_error(y, exact), testing::AllOf(testing::Gt(1e-4), testing::Lt(2e-2)));
    EXPECT_NEAR(dot_product(y, exact) / dot_product(exact, exact), 1, 3e-4);
  } catch (const std::invalid_argument& error) {
    GTEST_SKIP() << error.what();
  }
}

TEST(ChannelMap, KeepsTheVarianceUnderALargeMeanAndSurvivesLargeScales) {
  const Tensor x = 300 + Random(13).uniform({2, 9, 31, 12}, -1, 1);
  const Tensor scale = at::logspace(-1, 3, 12);
  const Tensor shift = at::linspace(-1, 1, 12);
  const Tensor exact = at::silu(at::group_norm(x.permute({0, 3, 1, 2}).to(at::kDouble), 3,
                                               scale.to(at::kDouble), shift.to(at::kDouble), 1e-6));
  const Tensor y = channel_map(
      x, scale, shift, {.groups = 3, .epsilon = 1e-6, .activation = {.silu = true}}, nullptr);
  EXPECT_LT(relative_error(y.permute({0, 3, 1, 2}), exact), 1e-4);
}

/// Every gradient and running statistic after one step, on more points than one piece of a product.
Tensor training_step() {
  Random random(14);
  Weights weights(random.split("weights"));
  const LuoHu model(weights, Schedule::linear(100, 1e-4, 0.02));
  const Tensor clouds = random.normal(6, 600).view({6, 200, 3}) * at::arange(1, 7).view({6, 1, 1});
  model.predict(clouds.flatten(1), random.integers(6, 100), model.encode(clouds, true))
      .square()
      .mean()
      .backward();
  std::vector<Tensor> parts;
  for (const auto& [name, tensor] : weights.tensors())
    parts.push_back(tensor.requires_grad() ? tensor.grad().flatten() : 1e-3 * tensor);
  return at::cat(parts);
}

TEST(RepeatableTraining, GivesLibTorchsGradientsAndTheSameBitsOnAnyThreads) {
  const auto repeatable = [] {
    const RepeatableTraining scope;
    return training_step();
  };
  const Tensor ours = with_threads(1, repeatable);
  EXPECT_LT(relative_error(ours, training_step()), 1e-3);
  for (const int threads : {2, 5}) EXPECT_TRUE(with_threads(threads, repeatable).equal(ours));
}

}  // namespace
}  // namespace dgprobe
