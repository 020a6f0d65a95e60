#pragma once

#include "stages/report/data_set.hpp"

namespace dgprobe {

/// Writes report.html and its figures.
void write_probe_page(Context& context, const RowTable& table, const DataSet& data,
                      const TextTable& input_notes);

}  // namespace dgprobe
