// A figure as plain shapes, which each kind of file then holds in its own way.
#pragma once

#include <variant>

#include "stages/report/layout.hpp"

namespace dgprobe {

struct Drawing {
  static constexpr double kFontSize = 12;

  struct Path {
    std::vector<Spot> spots{};
    uint32_t colour = 0;
    /// Of its line. At 0 it is closed and filled.
    double width = 0;
    double opacity = 1;
    bool dashed = false;
  };

  struct Text {
    /// A stretch of one size. A raised or lowered one is smaller.
    struct Run {
      std::string text;
      double rise = 0;
      [[nodiscard]] double size() const { return rise == 0 ? kFontSize : 0.8 * kFontSize; }
    };

    std::vector<Run> runs;
    Spot spot;  ///< Halfway up its capitals.
    /// The share of its length that comes before the spot.
    double anchor = 0.5;
    bool upwards = false;
  };

  struct Image {
    Tensor values;
    Spot corner;
    double width = 0;
    double height = 0;
  };

  Drawing(const Figure& figure, const Layout& layout);

  double width;
  double height;
  /// From the back.
  std::vector<std::variant<Path, Text, Image>> shapes;
};

}  // namespace dgprobe
