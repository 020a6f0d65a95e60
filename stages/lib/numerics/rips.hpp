#pragma once

#include <array>
#include <vector>

#include "stages/lib/numerics/diagram.hpp"

namespace dgprobe {

using Diagrams = std::array<Diagram, 3>;

/// Vietoris–Rips persistence in dimensions 0 to `top`, over Z/2, by Ripser (Bauer, 2021) as GUDHI
/// maintains it. A simplex enters at its diameter. `lower_triangle` lists the distances d(1,0),
/// d(2,0), d(2,1), and so on. Dimension 2 costs about n³ in time and memory.
Diagrams rips_diagrams(std::vector<float> lower_triangle, int top);

}  // namespace dgprobe
