// Prints ρ = |B_t|·σ_max, the contraction rate of one inverted DDIM step.
//
//   contraction MODEL IMAGE

#include <iostream>

#include "stages/lib/formats/points.hpp"
#include "stages/lib/models/checkpoint.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/numerics/lanczos.hpp"
#include "stages/lib/process/scheduler_config.hpp"

int main(int argc, char** argv) try {
  using namespace dgprobe;
  if (argc != 3) throw std::invalid_argument("usage: contraction MODEL IMAGE");
  const Checkpoint checkpoint = Checkpoint::read(argv[1]);
  const UNetConfig config = UNetConfig::parse(checkpoint.unet_config);
  const SchedulerConfig scheduler = SchedulerConfig::parse(checkpoint.scheduler_config);
  Weights weights(checkpoint.weights);
  const Denoiser denoiser(UNet(config, weights).given(), scheduler.schedule,
                          {.prediction = scheduler.prediction});

  constexpr int64_t kT = 4;
  const Tensor image =
      read_points(argv[2], {.shape = {config.channels, config.height, config.width}}).x;
  const Linearization jacobian =
      denoiser.linearize(scheduler.schedule.a(kT) * image.view({1, -1}), kT);
  const Estimate largest =
      extremes_by_lanczos(jacobian, Random(0), {.steps = 200}).largest.estimate;
  std::cout << (largest.status == Status::ok ? "rho = " : "rho >= ")
            << std::abs(scheduler.schedule.inversion_weight(kT)) * largest.value << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
