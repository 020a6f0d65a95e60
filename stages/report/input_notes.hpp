#pragma once

#include "stages/common/declare.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

/// The inputs that were changed or left out, and why: a header, and a row for each. The first with
/// each kind of note come first, so that a thousand of one kind hide no other.
TextTable input_notes(const Context& context);

/// For a terminal, a line for each kind of note on those that were used.
std::string input_notes_in_words(const TextTable& notes);

}  // namespace dgprobe
