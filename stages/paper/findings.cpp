#include "stages/paper/findings.hpp"

#include <algorithm>

namespace dgprobe {

Findings Findings::read(const pipeline::InputItem& item) {
  const ArtifactReader artifact = item.open();
  Findings findings{.name = artifact.attribute<std::string>("name"),
                    .settings = artifact.attribute<std::string>("settings"),
                    .dimension = artifact.attribute<double>("dimension"),
                    .all = {}};
  const auto points = artifact.read<std::string>("measurements/point");
  const auto grids = artifact.read<std::string>("measurements/grid");
  for (const Measurements::Row& row : Measurements::read(item).rows) {
    const size_t i = findings.all.rows.size();
    findings.all.rows.push_back(ReportRow::of(points[i], row, Json::parse(grids[i])));
  }
  return findings;
}

std::vector<Findings> Findings::read_all(const Context& context, const std::string& input) {
  std::vector<Findings> all;
  for (const auto& item : context.inputs(input)) all.push_back(read(item));
  std::ranges::stable_sort(all, {}, &Findings::name);
  return all;
}

void Findings::write(ArtifactWriter& artifact) const {
  artifact.set_attribute("name", name);
  artifact.set_attribute("settings", settings);
  artifact.set_attribute("dimension", dimension);
  artifact.set_attribute("passes", int64_t{0});
  write_rows(artifact, all.rows, pipeline::to_line);
}

}  // namespace dgprobe
