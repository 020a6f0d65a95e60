#include "stages/lib/numerics/rips.hpp"

#include <gudhi/ripser.h>

#include <limits>

namespace dgprobe {

Diagrams rips_diagrams(std::vector<float> lower_triangle, int top) {
  namespace ripser = Gudhi::ripser;
  using Matrix =
      ripser::Compressed_distance_matrix<ripser::TParams2<float>, ripser::LOWER_TRIANGULAR>;
  constexpr float kNever = std::numeric_limits<float>::infinity();

  Diagrams diagrams;
  if (lower_triangle.empty()) {  // Ripser needs two points
    diagrams[0].push_back({.birth = 0, .death = std::numeric_limits<double>::infinity()});
    return diagrams;
  }
  Diagram* current = nullptr;
  ripser::ripser_auto(
      Matrix(std::move(lower_triangle)), top, kNever, /*modulus=*/2,
      [&](int dimension) { current = &diagrams.at(static_cast<size_t>(dimension)); },
      [&](float birth, float death) {
        if (death > birth) current->push_back({.birth = birth, .death = death});
      });
  return diagrams;
}

}  // namespace dgprobe
