#pragma once

#include <string>

#include "pipeline/core/text.hpp"

namespace dgprobe {

using pipeline::TextTable;

/// RFC 4180. A cell that a spreadsheet would run as a formula gets an apostrophe before it.
std::string to_csv(const TextTable& table);
std::string csv_cell(std::string cell);
/// Numbers are aligned to the right.
std::string to_markdown(const TextTable& table, bool numeric = true);
std::string markdown_text(const std::string& text);
/// A `tabular` that needs no package.
std::string to_latex(const TextTable& table);
/// Aligned columns, for a terminal.
std::string to_columns(const TextTable& table);

/// Wrapped and indented, for a terminal.
std::string to_paragraph(const std::string& text);

/// The shortest text that reads back as the same double. Empty for NaN.
std::string exact_text(double value);
/// Three significant digits, without an exponent unless the value is extreme.
std::string rounded_text(double value);

}  // namespace dgprobe
