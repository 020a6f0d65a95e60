#include "stages/report/row_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "stages/report/text_table.hpp"

namespace dgprobe {

RowTable RowTable::read(const Context& context, bool with_curves,
                        const std::set<std::string>& wanted) {
  RowTable table;
  context.for_each_input("rows", [&](const pipeline::InputItem& item) {
    table.points_.add(item.label);
    Json grid = item.grid;
    grid.erase("t");
    const Measurements measurements = Measurements::read(item);
    for (const Measurements::Row& row : measurements.rows) {
      const bool on_curve = row.level && !measurements.level && &row != &measurements.rows.front();
      if ((on_curve && !with_curves) || (!wanted.empty() && !wanted.contains(row.quantity)))
        continue;
      ReportRow full = ReportRow::of(item.label, row, grid);
      full.passes = measurements.passes;
      table.add(full);
      table.rows_.back().on_curve = on_curve;
    }
  });

  std::ranges::stable_sort(table.rows_, {}, &Row::point);
  for (const auto& rows : table.rows_ | std::views::chunk_by([](const Row& a, const Row& b) {
                            return a.point == b.point;
                          })) {
    std::ranges::stable_sort(rows, {}, [&](const Row& row) {
      return std::tuple_cat(table.place_of(row), std::tie(row.on_curve));
    });
  }
  const auto given_way = std::ranges::unique(table.rows_, [&](const Row& kept, const Row& next) {
    return next.on_curve && !kept.on_curve && table.place_of(kept) == table.place_of(next);
  });
  table.rows_.erase(given_way.begin(), given_way.end());
  return table;
}

void RowTable::add(const ReportRow& row) {
  rows_.push_back({.point = points_.add(row.point),
                   .quantity = quantities_.add(row.quantity),
                   .grid = grids_.add(row.grid),
                   .note = notes_.add(row.estimate.note),
                   .t = row.t.value_or(kNoTime),
                   .sigma = row.sigma,
                   .value = row.estimate.value,
                   .standard_error = row.estimate.standard_error,
                   .passes = static_cast<uint32_t>(row.passes),
                   .status = row.estimate.status,
                   .on_curve = false});
}

ReportRow RowTable::operator[](size_t i) const {
  const Row& row = rows_[i];
  return {.point = points_.values[row.point],
          .t = row.t == kNoTime ? std::nullopt : std::optional(row.t),
          .sigma = row.sigma,
          .quantity = quantities_.values[row.quantity],
          .estimate = {.value = row.value,
                       .standard_error = row.standard_error,
                       .status = row.status,
                       .note = notes_.values[row.note]},
          .grid = grids_.values[row.grid],
          .passes = row.passes};
}

template <class Visit>
void RowTable::for_each_of(const std::string& quantity, const Visit& visit) const {
  const auto wanted = quantities_.numbers.find(quantity);
  if (wanted == quantities_.numbers.end()) return;
  for (const auto& [i, row] : std::views::enumerate(rows_)) {
    if (row.quantity == wanted->second) visit(i, row);
  }
}

Selection RowTable::of(const std::string& quantity) const {
  Selection found;
  for_each_of(quantity, [&](size_t i, const Row&) { found.rows.push_back((*this)[i]); });
  return found;
}

Selection RowTable::of(const std::string& quantity, std::optional<double> t) const {
  Selection found;
  for_each_of(quantity, [&](size_t i, const Row& row) {
    if (row.t == t.value_or(kNoTime)) found.rows.push_back((*this)[i]);
  });
  return found;
}

std::vector<double> RowTable::times(const std::string& quantity) const {
  std::set<std::pair<double, double>> levels;
  for_each_of(quantity, [&](size_t, const Row& row) {
    if (row.t != kNoTime) levels.emplace(row.sigma, row.t);
  });
  return {std::from_range, std::views::values(levels)};
}

size_t RowTable::points() const {
  std::vector<bool> counts;
  counts.reserve(quantities_.values.size());
  for (const std::string& name : quantities_.values)
    counts.push_back(!name.starts_with("band") && !name.contains("betti"));
  std::vector<bool> seen(points_.values.size());
  for (const Row& row : rows_) seen[row.point] = seen[row.point] || counts[row.quantity];
  return std::ranges::count(seen, true);
}

void RowTable::check_distinct() const {
  const auto twice =
      std::ranges::adjacent_find(rows_, {}, [&](const Row& row) { return place_of(row); });
  if (twice == rows_.end()) return;
  throw InputError(
      fmt::format("two nodes give '{}' for {}, and their rows could not be told apart; make their "
                  "difference a grid axis, or give each its own report",
                  quantities_.values[twice->quantity], points_.values[twice->point]));
}

RowTable::Sections RowTable::sections(size_t most, bool by_grid) const {
  Sections result;
  const auto add_those_of = [&](std::optional<uint32_t> grid) {
    std::optional<uint32_t> point;
    for (const auto& [i, row] : std::views::enumerate(rows_)) {
      if (grid.value_or(row.grid) != row.grid) continue;
      if (std::exchange(point, row.point) != row.point) {
        if (result.first.size() == most) ++result.others;
        if (result.first.size() < most) result.first.emplace_back();
      }
      if (result.others == 0) result.first.back().push_back((*this)[i]);
    }
  };
  if (!by_grid) add_those_of(std::nullopt);
  if (by_grid) std::ranges::for_each(std::views::values(grids_.numbers), add_those_of);
  return result;
}

void RowTable::write_csv(const std::filesystem::path& path) const {
  std::set<std::string> axes;
  for (const Json& grid : grids_.values) {
    for (const auto& [axis, value] : grid.items()) axes.insert(axis);
  }
  std::vector<std::string> header{"point", "t", "quantity", "value", "stderr", "status"};
  header.append_range(axes);
  header.emplace_back("sigma");
  // Each is with the comma before it.
  std::vector<std::string> coordinates;
  for (const Json& grid : grids_.values) {
    std::string& cells = coordinates.emplace_back();
    for (const std::string& axis : axes)
      cells += ',' + csv_cell(pipeline::to_plain(grid.value(axis, Json(""))));
  }

  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << to_csv({header});
  for (const Row& row : rows_) {
    file << fmt::format("{},{},{},{},{},{}{},{}\n", csv_cell(points_.values[row.point]),
                        row.t == kNoTime ? "" : time_text(row.t),
                        csv_cell(quantities_.values[row.quantity]), exact_text(row.value),
                        exact_text(row.standard_error), name_of(row.status), coordinates[row.grid],
                        exact_text(row.sigma));
  }
  file.close();
}

void RowTable::write(ArtifactWriter& file, std::string (*grid_text)(const Json&)) const {
  const auto column = [&](const auto& value_of) {
    return std::vector(std::from_range, rows_ | std::views::transform(value_of));
  };
  const auto write_texts = [&](const char* path, const std::vector<std::string>& texts,
                               uint32_t Row::* number) {
    file.write_texts(path, column([&](const Row& row) { return texts[row.*number].c_str(); }));
  };
  write_texts("measurements/quantity", quantities_.values, &Row::quantity);
  write_times(file, "measurements/t",
              column([](const Row& row) { return row.t == kNoTime ? kNone : row.t; }));
  file.write("measurements/sigma", column(&Row::sigma));
  file.write("measurements/value", column(&Row::value));
  file.write("measurements/stderr", column(&Row::standard_error));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
  file.write_texts("measurements/status",
                   column([](const Row& row) { return name_of(row.status).data(); }));
  write_texts("measurements/note", notes_.values, &Row::note);
  write_texts("measurements/point", points_.values, &Row::point);
  write_texts("measurements/grid",
              {std::from_range, grids_.values | std::views::transform(grid_text)}, &Row::grid);
}

}  // namespace dgprobe
