#pragma once

#include <string>
#include <vector>

#include "stages/report/selection.hpp"

namespace dgprobe {

inline std::vector<Param> table2_timesteps(std::vector<Param> params) {
  params.insert(params.begin(), {count("t", 4, "The timestep of ρ, α̂, FLIPD and the basins.", 0),
                                 count("plateau_t", 2, "The timestep of the plateau.", 0)});
  return params;
}

/// Each measured column of Table 2, with the rows of one class that it is the median of.
inline std::vector<std::pair<std::string, Selection>> table2_cells(const Context& context,
                                                                   const Selection& clouds,
                                                                   double points) {
  const Selection low = clouds.at(context.integer("t"));
  return {{"rho", low.of("rho")},
          {"alpha_hat", low.of("alpha_hat")},
          {"lid_flipd", low.of("lid_flipd").divided_by(points)},
          {"kappa_max", clouds.of("kappa_max")},
          {"plateau", clouds.of("plateau").at(context.integer("plateau_t"))},
          {"basins", low.of("basins")},
          {"chamfer", clouds.of("chamfer")}};
}

}  // namespace dgprobe
