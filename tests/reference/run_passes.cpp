// Runs a checkpoint's forward, tangent and adjoint passes, for comparison with PyTorch's.
//
//   run_passes CHECKPOINT DEVICE T INPUT.npy OUTPUT [CLASS [NULL_CLASS GUIDANCE]]
//
// The input holds a point and then k vectors. The output is raw float32: ε at all k + 1 rows, and
// then Jv and Jᵀv at the point for each vector.

#include <fstream>
#include <span>

#include "stages/lib/device.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/lib/models/checkpoint.hpp"
#include "stages/lib/models/unet.hpp"
#include "stages/lib/network/guided_network.hpp"
#include "stages/lib/process/scheduler_config.hpp"

namespace dgprobe {
namespace {

void run(std::span<char*> arguments) {
  if (arguments.size() < 6)
    throw std::invalid_argument("usage: run_passes CHECKPOINT DEVICE T INPUT.npy OUTPUT");
  const Checkpoint checkpoint = Checkpoint::read(arguments[1]);
  Weights weights(checkpoint.weights, prepare_device(arguments[2], 2));
  const UNet unet(UNetConfig::parse(checkpoint.unet_config), weights);
  auto network = arguments.size() > 6 ? unet.given(std::stoi(arguments[6])) : unet.given();
  if (arguments.size() > 8)
    network = guided_network(network, unet.given(std::stoi(arguments[7])), std::stod(arguments[8]));
  const SchedulerConfig scheduler = SchedulerConfig::parse(checkpoint.scheduler_config);
  const Denoiser denoiser(network, scheduler.schedule, {.prediction = scheduler.prediction});
  const int64_t t = std::stoi(arguments[3]);
  const Tensor rows = read_npy(arguments[4]).flatten(1);

  const Linearization jacobian = denoiser.linearize(rows.slice(0, 0, 1), t);
  const Tensor vectors = rows.slice(0, 1);
  const Tensor results = at::cat({jacobian.noise(), denoiser.noise(vectors, t),
                                  jacobian.apply(vectors), jacobian.apply_transposed(vectors)});
  std::ofstream(arguments[5], std::ios::binary)
      .write(static_cast<const char*>(results.const_data_ptr()),
             static_cast<std::streamsize>(results.nbytes()));
}

}  // namespace
}  // namespace dgprobe

int main(int argc, char** argv) try {
  dgprobe::run({argv, static_cast<size_t>(argc)});
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
