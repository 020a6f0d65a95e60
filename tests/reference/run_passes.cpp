// Runs a checkpoint's forward, tangent and adjoint passes, for comparison with PyTorch's.
//
//   run_passes CHECKPOINT DEVICE T INPUT.npy OUTPUT [CLASS [NULL_CLASS GUIDANCE]]
//
// The input holds a point and then k vectors. The output is raw float32: ε at all k + 1 rows, and
// then Jv and Jᵀv at the point for each vector. It prints the operations that are left to LibTorch.

#include <fstream>
#include <span>

#include "stages/lib/device.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/lib/models/model.hpp"

namespace dgprobe {
namespace {

void run(std::span<char*> arguments) {
  if (arguments.size() < 6)
    throw std::invalid_argument("usage: run_passes CHECKPOINT DEVICE T INPUT.npy OUTPUT");
  FolderOptions options;
  if (arguments.size() > 6) options.label = std::stoi(arguments[6]);
  if (arguments.size() > 8) options.null_label = std::stoi(arguments[7]);
  const Model model = Model::load(arguments[1], options, prepare_device(arguments[2], 2));
  const Denoiser denoiser =
      model.denoiser({}, {.guidance = arguments.size() > 8 ? std::stod(arguments[8]) : 0});
  const NoiseLevel t = model.process().at(std::stoi(arguments[3]));
  for (const std::string& name : model.fallbacks()) std::puts(name.c_str());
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
