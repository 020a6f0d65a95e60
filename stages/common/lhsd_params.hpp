#pragma once

#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/geometry/lhsd.hpp"

namespace dgprobe {

inline std::vector<Param> lhsd_params(std::vector<Param> params) {
  params.append_range(std::vector{real("cutoff", 0.1, "c.", 1e-6), real("power", 4, "p."),
                                  exact_param(), count("samples", 16, "Probes.", 2, 1000)});
  return site_params(std::move(params));
}

inline LhsdOptions lhsd_options(const Context& context) {
  return {.cutoff = context.real("cutoff"),
          .power = context.real("power"),
          .analysis = {.exact_up_to = context.integer("exact_up_to"),
                       .first_probes = context.integer("samples")}};
}

}  // namespace dgprobe
