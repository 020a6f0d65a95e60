// The loops of a transformer's layers, each over one row of n values on the CPU.
#pragma once

#include <cstdint>

namespace dgprobe::sweeps {

/// In place.
void softmax(float* x, int64_t n);
/// Applies diag(p) − ppᵀ to `change`, in place.
void through_softmax(const float* p, float* change, int64_t n);

/// Writes GELU, or its approximation by tanh, and its slope unless that is null.
void gelu(const float* x, float* y, float* slope, int64_t n, bool by_tanh);

/// x̂ = (x − mean)·r.
struct Moments {
  float mean = 0;
  float r = 1;
};

/// The map y = x̂·scale + shift of one row.
struct Normalised {
  const float* x = nullptr;
  Moments moments;
  const float* scale = nullptr;
  int64_t n = 0;
  bool centres = true;  ///< Otherwise the mean is taken as 0.
};

Moments moments(const float* x, int64_t n, bool centres, float epsilon);
void apply(Normalised row, const float* shift, float* y);
/// Writes the tangent for v, or the adjoint.
void differentiate(Normalised row, const float* v, bool transposed, float* y);

}  // namespace dgprobe::sweeps
