// The bytes of a drawing's files. They hold no date, and depend on no font of the machine.
#pragma once

#include "stages/report/drawing.hpp"

namespace dgprobe {

/// Its text stays text, so that it can be edited.
std::string as_svg(const Drawing& drawing);
std::string as_pdf(const Drawing& drawing);
/// With one and a half pixels for each of the drawing's.
std::string as_png(const Drawing& drawing);

}  // namespace dgprobe
