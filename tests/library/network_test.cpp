#include "stages/lib/models/luo_hu.hpp"
#include "stages/lib/models/mlp.hpp"
#include "stages/lib/models/training.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/network/autograd_network.hpp"
#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/process/denoiser.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kT = 7;

Schedule schedule() { return Schedule::linear(100, 1e-4, 0.02); }
Process process() { return {.schedule = schedule()}; }

/// The same values as a checkpoint would hold them, which takes them down the fast path.
Weights frozen(const Weights& fresh) {
  NamedTensors tensors = fresh.tensors();
  for (auto& [name, tensor] : tensors) tensor = tensor.detach();
  return Weights(tensors);
}

/// Autograd on the graph's forward pass. One backward pass gives each row of J.
Tensor dense_jacobian(const AutogradNetwork::Function& function, const Tensor& x) {
  return AutogradNetwork(function, {}).linearize(x, kT)->adjoint(at::eye(x.size(1)));
}

void expect_derivatives(const Denoiser& denoiser, const Tensor& x, const Tensor& dense,
                        Random random) {
  const Linearization jacobian = denoiser.linearize(x, denoiser.process().at(kT));
  const Tensor v = random.normal(3, x.size(1));
  const Tensor u = random.normal(3, x.size(1));
  EXPECT_LT(relative_error(jacobian.apply(v), v.mm(dense.t())), 1e-4);
  EXPECT_LT(relative_error(jacobian.apply_transposed(u), u.mm(dense)), 1e-4);
  EXPECT_NEAR(dot_product(u, jacobian.apply(v)), dot_product(jacobian.apply_transposed(u), v),
              1e-5 * euclidean_norm(u) * euclidean_norm(jacobian.apply(v)));

  const auto [noise, gradient] =
      denoiser.noise_and_energy_gradient(at::cat({v, x}), denoiser.process().at(kT));
  EXPECT_LT(relative_error(noise[3], jacobian.noise()[0]), 1e-5);
  EXPECT_LT(relative_error(gradient[3], jacobian.noise().mm(dense)[0]), 1e-4);
}

UNetConfig random_config(Random& random) {
  const auto below = [&](int64_t end) { return random.integers(1, end).item<int64_t>(); };
  UNetConfig config{.channels = 1 + below(2),
                    .height = 4,
                    .width = 4 * (1 + below(2)),
                    .levels = {},
                    .layers_per_block = 1 + below(2),
                    .centre_input = below(2) == 0,
                    .time_channels = 12,
                    .groups = 2,
                    .norm_epsilon = 1e-5,
                    .head_size = 4 * below(2),
                    .downsample_padding = below(2),
                    .middle = below(4) != 0,
                    .middle_attention = true,
                    .middle_attention_groups = 1,
                    .middle_scale = 1.5};
  for (int64_t level = 1 + below(3); level > 0; --level) {
    const auto block = [&] {
      return UNetConfig::Block{.attends = below(2) == 0, .resamples_by_resnet = below(2) == 0};
    };
    config.levels.push_back({.channels = 8 * (1 + below(3)), .down = block(), .up = block()});
  }
  return config;
}

TEST(Linearization, OfRandomUNetsMatchesAutograd) {
  for (int64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random = Random(1).split(seed);
    const UNetConfig config = random_config(random);
    Weights fresh(random.split("weights"));
    const auto graph = unet_graph(config, fresh);
    const Tensor x = random.normal(1, config.channels * config.height * config.width);
    const Tensor dense = dense_jacobian(
        [&](const Tensor& points, int64_t t) {
          return graph->forward(points, unet_context(config, at::full({1}, t)));
        },
        x);

    Weights fixed = frozen(fresh);
    expect_derivatives(Denoiser(UNet(config, fixed).given(), process(), {}), x, dense, random);
    // Weights that are being trained take LibTorch's kernels, as any on a GPU do.
    const at::NoGradGuard unrecorded;
    expect_derivatives(Denoiser(UNet(config, fresh).given(), process(), {}), x, dense, random);
  }
}

TEST(Linearization, OfThePointCloudModelIsBlockDiagonal) {
  for (const int64_t points : {2, 9}) {
    Random random(2);
    Weights fresh(random.split("weights"));
    const Tensor cloud = random.normal(points, 3);
    const auto recorded = LuoHu(fresh, schedule()).given(cloud);
    const Tensor x = random.normal(1, 3 * points);
    const Tensor dense =
        dense_jacobian([&](const Tensor& y, double t) { return recorded->forward(y, t); }, x);

    Weights fixed = frozen(fresh);
    const Denoiser denoiser(LuoHu(fixed, schedule()).given(cloud), process(), {});
    expect_derivatives(denoiser, x, dense, random);
    passes() = {};
    EXPECT_LT(relative_error(
                  at::block_diag(
                      diagonal_blocks(denoiser.linearize(x, denoiser.process().at(kT))).unbind()),
                  dense),
              1e-5);
    EXPECT_EQ(passes().forward, 1);
    EXPECT_EQ(passes().tangent, 3);
  }
}

TEST(Linearization, OfAnMlpWithFourierFeaturesMatchesDifferences) {
  const Mlp::Options options{.dimension = 3, .hidden = {16, 16}, .frequencies = 4, .classes = 2};
  Weights fresh(Random(8));
  std::ignore = Mlp(options, fresh, schedule());
  Weights fixed = frozen(fresh);
  const Denoiser denoiser(Mlp(options, fixed, schedule()).given(1), process(), {});
  const Tensor x = Random(9).normal(1, 6);
  const Tensor step = 2e-3 * at::eye(6);
  const Tensor differences = (denoiser.noise(x + step, denoiser.process().at(kT)) -
                              denoiser.noise(x - step, denoiser.process().at(kT))) /
                             4e-3;
  const Linearization jacobian = denoiser.linearize(x, denoiser.process().at(kT));
  EXPECT_LT(relative_error(jacobian.apply(at::eye(6)), differences), 5e-3);
  EXPECT_LT(relative_error(jacobian.apply_transposed(at::eye(6)), jacobian.apply(at::eye(6)).t()),
            1e-5);
}

TEST(Denoiser, GivesTheSameNoiseForEachKindOfPrediction) {
  const double a = schedule().a(kT);
  const double sigma = schedule().sigma(kT);
  const Tensor matrix = Random(3).normal(6, 6);
  const auto noise = [&](const Tensor& x) { return x.mm(matrix.t()).tanh(); };
  const auto sample = [&](const Tensor& x) { return (x - sigma * noise(x)) / a; };
  const auto v = [&](const Tensor& x) { return a * noise(x) - sigma * sample(x); };
  const std::vector<std::pair<Prediction, std::function<Tensor(const Tensor&)>>> kinds{
      {Prediction::noise, noise}, {Prediction::sample, sample}, {Prediction::v, v}};

  const Tensor x = 0.3 * Random(4).normal(1, 6);
  const Tensor dense = 3 * (1 - noise(x).square()).t() * matrix;
  for (const auto& kind : kinds) {
    const auto network = std::make_shared<AutogradNetwork>(
        [&](const Tensor& y, double) { return kind.second(y); }, Network::Traits{.batch = 2});
    const Denoiser denoiser(network, {.schedule = schedule(), .prediction = kind.first},
                            {.guidance = 2});
    EXPECT_LT(relative_error(denoiser.noise(x, denoiser.process().at(kT)), 3 * noise(x)), 1e-5);
    expect_derivatives(denoiser, x, dense, Random(5));
  }
}

TEST(Denoiser, CountsEachPointThatAutogradRunsAgain) {
  int64_t points = 0;
  const auto network = std::make_shared<AutogradNetwork>(
      [&](const Tensor& x, double) {
        points += x.size(0);
        return x.tanh();
      },
      Network::Traits{.batch = 4});
  const Denoiser denoiser(network, process(), {});
  passes() = {};
  const Linearization jacobian = denoiser.linearize(at::ones({1, 3}), denoiser.process().at(kT));
  for (const int64_t vectors : {1, 6, 2, 1}) {
    std::ignore = jacobian.apply(at::ones({vectors, 3}));
    std::ignore = jacobian.apply_transposed(at::ones({vectors, 3}));
    EXPECT_EQ(passes().forward, points);
  }
}

TEST(Denoiser, RefusesANetworkThatReturnsNaN) {
  const auto network = std::make_shared<AutogradNetwork>(
      [](const Tensor& x, double) { return x.sqrt(); }, Network::Traits{});
  const Denoiser denoiser(network, process(), {});
  EXPECT_THROW(std::ignore = denoiser.noise(at::tensor({1.0, -1.0, 4.0}).view({1, 3}),
                                            denoiser.process().at(kT)),
               std::runtime_error);
  EXPECT_THROW(
      std::ignore =
          denoiser.linearize(at::zeros({1, 3}), denoiser.process().at(kT)).apply(at::ones({1, 3})),
      std::runtime_error);
}

TEST(Product, MatchesLibTorchInAnyLayout) {
  Random random(6);
  for (const int64_t inner : {1, 5}) {
    const Tensor a = random.uniform({2, 3, 4, inner}, -1, 1);
    const Tensor b = random.uniform({1, 3, inner, 7}, -1, 1);
    for (const Tensor& left :
         {a, a.mT().contiguous().mT(), a.slice(2, 0, 4, 3), a.slice(2, 0, 1).expand_as(a)}) {
      for (const Tensor& right :
           {b, b.mT().contiguous().mT(), b.slice(3, 0, 7, 2), b.slice(3, 0, 1)}) {
        EXPECT_LT(relative_error(product(left, right), at::matmul(left, right)), 1e-6);
      }
    }
  }
}

TEST(Training, TakesAdamsStepsOnClippedGradients) {
  Random random(7);
  const Tensor x = random.normal(20, 4);
  const Tensor start = random.normal(3, 5);
  const Tensor weight = start.slice(1, 0, 4).clone().requires_grad_();
  const Tensor bias = start.select(1, 4).clone().requires_grad_();
  train(
      {weight, bias}, [&](int64_t) { return apply_affine(x, weight, bias).square().sum() / 2; },
      {.steps = 30, .learning_rate = 0.05, .max_gradient_norm = 10}, [](double) {});

  const Tensor inputs = at::cat({x, at::ones({20, 1})}, 1).to(at::kDouble);
  Tensor expected = start.to(at::kDouble);
  Tensor mean = at::zeros_like(expected);
  Tensor square = at::zeros_like(expected);
  for (int step = 1; step <= 30; ++step) {
    Tensor gradient = expected.mm(inputs.t()).mm(inputs);
    gradient *= std::min(1.0, 10 / euclidean_norm(gradient));
    mean = 0.9 * mean + 0.1 * gradient;
    square = 0.999 * square + 0.001 * gradient.square();
    expected -= 0.05 * mean / (1 - std::pow(0.9, step)) /
                ((square / (1 - std::pow(0.999, step))).sqrt() + 1e-8);
  }
  EXPECT_LT(relative_error(at::cat({weight, bias.unsqueeze(1)}, 1), expected), 1e-4);
}

TEST(Schedule, HasThePapersValuesForGooglesModels) {
  const Schedule google = Schedule::linear(1000, 1e-4, 0.02);
  EXPECT_NEAR(google.sigma(4), 0.0264, 5e-5);
  EXPECT_NEAR(Process().step_from(4).weight(), 0.00365, 5e-6);
  EXPECT_DOUBLE_EQ(Process().step_from(0).weight(), 0.01);
}

}  // namespace
}  // namespace dgprobe
