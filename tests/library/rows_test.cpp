#include "stages/lib/geometry/local_surface.hpp"
#include "stages/lib/models/onednn_row_step.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

TEST(Rows, TheFusedStepAndTheAdjointHaveAutogradsGradients) {
  for (const int64_t axes : {1, 7, 40}) {
    Random random(axes);
    Weights weights(random.split("weights"));
    const RowNetwork network(weights, random.uniform(axes, 0.01, 1));
    for (const Tensor& weight : weights.all())
      weight.detach().add_(random.uniform(weight.sizes(), -0.05, 0.05));
    const Tensor levels = random.uniform({24, 1}, -4, 0).exp();
    const Tensor x0 = random.normal(24, axes);
    const Tensor noise = random.normal(24, axes);

    const Tensor truth = recorded_row_loss(network, levels)(x0, noise);
    truth.backward();
    const Tensors gradients{network.layers().grad(), network.log_gains().grad()};
    const PairedLoss fused = fused_row_step(network, levels);
    fused(noise, x0);  // Nothing of one step may reach the next.
    EXPECT_LT(relative_error(fused(x0, noise), truth), 1e-5);
    EXPECT_LT(relative_error(network.layers().grad(), gradients[0]), 1e-4);
    EXPECT_LT(relative_error(network.log_gains().grad(), gradients[1]), 1e-4);

    const RowNetwork::Pass pass = network.forward(x0.requires_grad_(), network.scales(levels));
    pass.noise.backward(noise);
    EXPECT_LT(relative_error(network.adjoint(pass, noise), x0.grad()), 1e-4);
  }
}

TEST(Rows, CodesDoNotFollowUnitsOrderOrRepeats) {
  for (int64_t trial = 0; trial < 20; ++trial) {
    Random random(trial);
    const int64_t rank = 1 + (trial % 5);
    const int64_t width = trial < 18 ? 12 : 300;
    const Tensor rows =
        random.normal(60, rank).to(at::kDouble).mm(random.normal(rank, width).to(at::kDouble));
    const TrainingSet set = TrainingSet::of(rows);
    ASSERT_EQ(set.coordinates.axes(), rank);
    EXPECT_LT(relative_error(set.coordinates.decode(set.codes), rows), 1e-4);

    const Tensor units = random.uniform(width, -9, 9).to(at::kDouble).exp();
    const Tensor changed = at::cat({(rows + 1e4) * units, at::full({60, 1}, 0.1, at::kDouble)}, 1);
    const TrainingSet other =
        TrainingSet::of(changed.repeat({2, 1}).index_select(0, random.permutation(120)));
    EXPECT_EQ(other.repeats, 60);
    EXPECT_LT(relative_error(other.distinct(), set.distinct()), 1e-4);
  }
}

TEST(Rows, NeighboursShowASphereAndNoSurfaceInNoise) {
  for (const int64_t d : {1, 2, 3, 4}) {
    const Tensor noise = Random(d).normal(20'000, d + 1);
    const Tensor sphere = noise / noise.norm(2, 1, /*keepdim=*/true);
    for (int64_t i = 0; i < 5; ++i) {
      const Tensor x = sphere.narrow(0, i, 1);
      const LocalSurface surface = local_surface(sphere, x);
      ASSERT_EQ(surface.dimension(), d);
      EXPECT_LT(euclidean_norm(surface.tangents.mm(x.t())), 0.1);
      EXPECT_EQ(local_surface(noise, noise.narrow(0, i, 1)).dimension(), 0);
    }
  }
}

}  // namespace
}  // namespace dgprobe
