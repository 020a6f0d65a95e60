// The two figures of a probe's report. Each writes its files, and returns itself as HTML, or
// nothing if it has nothing to show.
#pragma once

#include "stages/report/data_set.hpp"

namespace dgprobe {

/// `curves`: each quantity over the noise level.
std::string curves_figure(Context& context, const RowTable& table, const DataSet& data);
/// `distribution`: a histogram of each score, for each group if they are few.
std::string distribution_figure(Context& context, const DataSet& data);

}  // namespace dgprobe
