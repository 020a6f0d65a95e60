#pragma once

#include "stages/report/selection.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

/// Writes report.html and its figures, from the measurements and the node's `rows` and `points`.
void write_probe_page(Context& context, const Selection& all, const TextTable& input_notes);

}  // namespace dgprobe
