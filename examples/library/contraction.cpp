// Prints ρ = |B_t|·σ_max, the contraction rate of one inverted DDIM step.
//
//   contraction MODEL IMAGE

#include <iostream>

#include "stages/lib/formats/points.hpp"
#include "stages/lib/models/model.hpp"
#include "stages/lib/numerics/lanczos.hpp"

int main(int argc, char** argv) try {
  using namespace dgprobe;
  if (argc != 3) throw std::invalid_argument("usage: contraction MODEL IMAGE");
  const Model model = Model::load(argv[1]);
  const Denoiser denoiser = model.denoiser();
  const Step step = model.process().step_from(4);

  const Tensor image = read_points(argv[2], {.shape = model.shape()}).x;
  const Linearization jacobian = denoiser.linearize(step.from.a * image.view({1, -1}), step.from);
  const Estimate rho =
      step.rate(extremes_by_lanczos(jacobian, Random(0), {.steps = 200}).largest.estimate);
  std::cout << (rho.status == Status::ok ? "rho = " : "rho >= ") << rho.value << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
