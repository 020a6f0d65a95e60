// All the rows of a report. A data set has millions, so each is held in a few numbers, and becomes
// a ReportRow only when it is asked for.
#pragma once

#include <deque>
#include <map>
#include <ranges>
#include <set>

#include "stages/report/selection.hpp"

namespace dgprobe {

class RowTable {
 public:
  /// The measurements of the node's `rows` input, by point, then quantity, then timestep, and only
  /// the `wanted` quantities unless that is empty. A stage may report a curve after its first row,
  /// and that gives way to a node that was asked for the same timestep.
  static RowTable read(const Context& context, bool with_curves = true,
                       const std::set<std::string>& wanted = {});

  /// At the end.
  void add(const ReportRow& row);

  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] ReportRow operator[](size_t i) const;
  [[nodiscard]] auto rows() const {
    return std::views::iota(size_t{0}, size()) |
           std::views::transform([this](size_t i) { return (*this)[i]; });
  }

  [[nodiscard]] Selection of(const std::string& quantity) const;
  [[nodiscard]] Selection of(const std::string& quantity, std::optional<double> t) const;
  /// The distinct times of a quantity's rows, from the least noise.
  [[nodiscard]] std::vector<double> times(const std::string& quantity) const;

  /// Whether all the rows are at one grid point, apart from `t`.
  [[nodiscard]] bool has_one_grid() const { return grids_.values.size() <= 1; }
  /// The number of points, without the batch of samples whose topology was measured.
  [[nodiscard]] size_t points() const;
  /// Throws if two rows could not be told apart.
  void check_distinct() const;

  struct Sections {
    std::vector<std::vector<ReportRow>> first;
    size_t others = 0;
  };
  /// The rows of the first few points. With `by_grid`, a point counts once for each grid point.
  [[nodiscard]] Sections sections(size_t most, bool by_grid) const;

  void write_csv(const std::filesystem::path& path) const;
  /// As `measurements`, with the columns `point` and `grid` too.
  void write(ArtifactWriter& file, std::string (*grid_text)(const Json&)) const;

 private:
  /// Numbers distinct values in the order in which they come.
  template <class T>
  struct Pool {
    std::map<T, uint32_t> numbers;
    std::vector<T> values;

    uint32_t add(const T& value) {
      const auto [entry, fresh] = numbers.try_emplace(value, values.size());
      if (fresh) values.push_back(value);
      return entry->second;
    }
  };

  struct Row {
    uint32_t point;
    uint32_t quantity;
    uint32_t grid;
    uint32_t note;
    double t;  ///< kNoTime if it has none.
    double sigma;
    double value;
    double standard_error;
    uint32_t passes;
    Status status;
    bool on_curve;
  };
  static constexpr double kNoTime = -std::numeric_limits<double>::infinity();

  [[nodiscard]] auto place_of(const Row& row) const {
    return std::tie(row.point, quantities_.values[row.quantity], row.t, grids_.values[row.grid]);
  }
  /// Calls `visit` with the number of each row of the quantity.
  template <class Visit>
  void for_each_of(const std::string& quantity, const Visit& visit) const;

  std::deque<Row> rows_;
  Pool<std::string> points_;
  Pool<std::string> quantities_;
  Pool<std::string> notes_;
  Pool<Json> grids_;
};

}  // namespace dgprobe
