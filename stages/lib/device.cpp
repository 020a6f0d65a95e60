#include "stages/lib/device.hpp"

#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <malloc.h>

#include <limits>
#include <stdexcept>

namespace dgprobe {

at::Device prepare_device(const std::string& name, int threads) {
  // A pass frees and allocates the same large buffers again and again. Kept in the heap, they are
  // not mapped and zeroed by the kernel each time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  at::set_num_threads(threads);

  const at::Device device(name);
  if (device.is_cuda()) {
    // It takes a second to load, so only a process that uses it does. It registers itself.
    dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_GLOBAL);
    if (!at::hasCUDA() || at::getNumGPUs() == 0) {
      throw std::invalid_argument(
          "the device cuda needs an NVIDIA GPU, and a LibTorch that can use it, as the Python "
          "package has with PyTorch for CUDA");
    }
    // TF32 keeps three digits, too few for the probe's tolerances.
    at::globalContext().setAllowTF32CuDNN(false);
    at::globalContext().setAllowTF32CuBLAS(false);
    at::globalContext().setDeterministicCuDNN(true);
  }
  return device;
}

}  // namespace dgprobe
