#pragma once

#include "stages/lib/network/kernels/convolver.hpp"

namespace dgprobe {

/// Winograd's convolution, for a 3×3 window of stride 1 on a processor with AVX2 or AVX-512, and
/// channel counts that are multiples of 16. Null for anything else.
///
/// The weights are transformed anew in each call. That is quicker than reading them transformed,
/// at four times the size, from memory. An item's result depends neither on the batch nor on the
/// number of threads.
std::unique_ptr<Convolver> make_winograd_convolver(const Tensor& weight, Window window);

/// While one of these lives, this thread's Winograd convolutions multiply in bfloat16.
class Bf16Products {
 public:
  /// Throws std::invalid_argument if the processor has no AVX512-BF16.
  Bf16Products();
  Bf16Products(const Bf16Products&) = delete;
  Bf16Products& operator=(const Bf16Products&) = delete;
  ~Bf16Products();
};

}  // namespace dgprobe
