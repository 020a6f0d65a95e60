// Tables of our values beside the paper's.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stages/report/selection.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

inline Param published_param() {
  return {.name = "published",
          .type = Type::file,
          .fallback = pipeline::no_files(),
          .doc = "The paper's figures, to show beside ours."};
}

/// The entries of one section of the node's `published` file, in order. Each is a name and its
/// values. There are none without that file.
std::vector<std::pair<std::string, std::vector<std::string>>> read_published(
    const Context& context, const std::string& section);

struct TableText {
  std::string name;  ///< Of its files.
  std::string title;
  std::string caption;
};

/// Writes NAME.csv from `exact`, and NAME.md, NAME.tex and the node's exhibit from `shown`.
void write_table(Context& context, const TableText& text, const TextTable& exact,
                 const TextTable& shown);

/// Filled row by row. Each row is known by its first cell, as in the published table.
class Comparison {
 public:
  Comparison(const Context& context, const std::string& section, const std::string& first_column);

  void add_row(const std::string& key);
  /// A cell that is not measured, and not compared.
  void add_text(const std::string& column, const std::string& text);
  /// The median of the rows. With none, the cell is empty.
  void add(const std::string& column, const Selection& rows);

  /// Also prints it, and writes NAME_details.csv. People read the table `transposed` if its rows
  /// are long.
  void write(Context& context, const TableText& text, bool transposed = false) const;

 private:
  void add_cell(const std::string& column, const std::string& exact, const std::string& shown);

  /// By row and column.
  std::map<std::pair<std::string, std::string>, std::string> published_;
  TextTable exact_;
  TextTable shown_;
  TextTable details_;
};

}  // namespace dgprobe
