// What a report says of many points together: the distribution of a few scores, and how the
// groups among the points differ in them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stages/report/row_table.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

/// From this many points on, a report opens with their distribution.
constexpr size_t kManyPoints = 8;

/// One number for each point.
struct Score {
  std::string quantity;
  std::string name;  ///< With its noise level, if it has one.
  /// What its least and its largest values mean. The first is empty if they are of no interest.
  std::array<std::string, 2> extremes;
  /// Those that are measurements, from the least.
  std::vector<ReportRow> rows;

  [[nodiscard]] std::vector<double> values() const { return Selection{rows}.values(); }
  /// The few least, or the few largest, from the most extreme.
  [[nodiscard]] std::vector<ReportRow> end(bool largest, size_t most) const;
};

class DataSet {
 public:
  /// It has no scores if the points are few, or lie on a grid.
  DataSet(const Context& context, const RowTable& table);

  [[nodiscard]] size_t points() const { return points_; }
  /// Dimension, `surprise` and `unusual`, where they were measured.
  [[nodiscard]] const std::vector<Score>& scores() const { return scores_; }

  /// None unless there are at least two.
  [[nodiscard]] const std::vector<std::string>& groups() const { return groups_; }
  /// The rows of each group.
  [[nodiscard]] std::vector<Selection> split(const std::vector<ReportRow>& rows) const;
  /// Each score's quartiles in each group, and its AUROC against all the other points.
  [[nodiscard]] TextTable group_table(bool exact) const;

  /// A sentence on a score's median and spread.
  [[nodiscard]] std::string sentence(const Score& score) const;
  /// For a terminal.
  [[nodiscard]] std::string in_words() const;

 private:
  size_t points_;
  std::vector<Score> scores_;
  std::vector<std::string> groups_;
  std::map<std::string, size_t> group_of_;
};

}  // namespace dgprobe
