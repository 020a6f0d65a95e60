#pragma once

#include "stages/common/declare.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

/// The inputs that were resized or left out, and why: a header, and a row for each.
TextTable input_notes(const Context& context);

/// A line about the first of those that were used, for a terminal.
std::string input_notes_in_words(const TextTable& notes);

}  // namespace dgprobe
