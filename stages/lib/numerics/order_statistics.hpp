// Statistics that depend only on the order of the values. Ties share their mean rank.
#pragma once

#include <span>

#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

double spearman(std::span<const double> x, std::span<const double> y);

/// The area under the ROC curve: the chance that one of `high` is above one of `low`. Its standard
/// error is that of DeLong et al. (1988), if each has two values or more.
Estimate auroc(std::span<const double> high, std::span<const double> low);

}  // namespace dgprobe
