// The pieces of a page that needs no network and runs no script. Plain arguments are text, and are
// escaped here.
#pragma once

#include <string>

#include "stages/common/declare.hpp"
#include "stages/lib/numerics/tensor.hpp"
#include "stages/report/markup.hpp"

namespace dgprobe {

/// An image [C, H, W] from −1 to 1, with its pixels repeated until a side has at least `least`.
/// Unless it has three channels, its first is shown in grey.
std::string to_png(const Tensor& image, int64_t least = 1);

std::string data_url(const std::string& type, const std::string& bytes);
std::string html_image(const std::string& type, const std::string& bytes,
                       const std::string& description);
std::string html_figure(const std::string& inner_html, const std::string& title,
                        const std::string& caption);

/// The run's costs and provenance follow the body.
std::string html_page(const std::string& title, const std::string& body_html);

/// Makes a table or a figure the node's artifact, from which `paper_page` takes it.
void write_exhibit(Context& context, const std::string& name, const std::string& html);

}  // namespace dgprobe
