#pragma once

#include "stages/lib/network/exported/program.hpp"

namespace dgprobe::exported {

/// What a value follows from: the weights alone, the time and the condition too, or x too.
enum class Source : std::uint8_t { weights, context, x };

/// One run of a program on one point, which shows the shape and the source of each value.
struct Trace {
  /// The first of `arguments` is x.
  Trace(const Program& program, const std::vector<Tensor>& arguments);

  [[nodiscard]] Source source_of(const Operation& operation) const;
  [[nodiscard]] Shape shape(Slot slot) const { return values[slot].toTensor().sizes().vec(); }
  [[nodiscard]] bool varies(Slot slot) const { return sources[slot] == Source::x; }

  std::vector<Source> sources;
  /// A tensor that does not follow from the weights alone has only its shape and type here.
  Values values;
  Tensor output;
  /// Whether each operation that x reaches is a function of the values that it reads. That fails if
  /// one writes into memory that is read later under another name, or if a size depends on values.
  bool is_functional = true;
};

}  // namespace dgprobe::exported
