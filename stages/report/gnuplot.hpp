#pragma once

#include <map>
#include <string>

#include "stages/report/layout.hpp"

namespace dgprobe {

/// By name: the script NAME.gp, which draws the figure as SVG, PDF and PNG, and what it reads.
std::map<std::string, std::string> gnuplot_sources(const Figure& figure, const Layout& layout);

}  // namespace dgprobe
