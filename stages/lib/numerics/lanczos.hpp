#pragma once

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/singular_value.hpp"

namespace dgprobe {

struct Extremes {
  SingularValue largest;   ///< A lower bound, unless it converged.
  SingularValue smallest;  ///< Always an upper bound.
};

/// The extreme singular values of J over a subspace that grows by one vector a step, until σ_max
/// meets the tolerance or the steps run out.
///
/// Growing it by the residual of the leading Ritz vector is Lanczos on JᵀJ, and takes two products.
/// A denoiser's J is nearly symmetric, so J times the last vector is nearly as good a direction,
/// and takes one. The first steps, and then every other one, are of that kind.
Extremes extremes_by_lanczos(const LinearOperator& matrix, Random random,
                             const IterationOptions& options);

}  // namespace dgprobe
