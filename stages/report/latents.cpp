#include <fmt/format.h>

#include <fstream>

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/report/html.hpp"
#include "stages/report/rows.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

using Items = std::vector<pipeline::InputItem>;

constexpr std::array kColumns{"round_trip_rms",
                              "unconverged_steps",
                              "latent_max",
                              "latent_norm",
                              "latent_typical",
                              "folds",
                              "clipped_round_trip_rms",
                              "image_round_trip_rms",
                              "autoencoder_rms"};

/// One point at a time, so that memory does not grow with their number.
void stack(Context& context, const Items& items, const std::string& name) {
  const std::vector<int64_t> shape = items.front().open().shape("raw/" + name);
  std::vector<int64_t> whole{std::ssize(items)};
  whole.append_range(shape);
  std::ofstream file(context.output_file(name + ".npy"), std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << npy_header(whole);
  for (const auto& item : items) {
    const Tensor x = read_tensor(item.open(), "raw/" + name);
    if (x.sizes() != shape)
      throw InputError("the points differ in shape, so their latents do not make one array");
    file.write(static_cast<const char*>(x.const_data_ptr()),
               static_cast<std::streamsize>(x.nbytes()));
  }
  file.close();
}

void add_steps(TextTable& table, const pipeline::InputItem& item, const Measurements& chain) {
  const std::vector<std::string> solvers = item.open().read<std::string>("raw/solvers");
  auto solver = solvers.begin();
  for (const Measurements::Row& row : chain.rows) {
    if (row.quantity == "step_passes") {
      table.push_back({item.label, time_text(row.level.value_or(NoiseLevel()).t),
                       row.estimate.status == Status::ok ? "yes" : "no", *solver++});
    }
    if (row.level) table.back().push_back(exact_text(row.estimate.value));
  }
}

void run(Context& context) {
  const Items items = context.inputs("inversions");
  stack(context, items, "latent");
  stack(context, items, "reconstruction");
  // The checks may lack a point, and its quantities depend on the scheduler.
  std::map<std::string, Measurements> checks;
  for (const auto& item : context.inputs("checks")) checks[item.label] = Measurements::read(item);

  TextTable points{{"row", "point"}};
  points.front().insert(points.front().end(), kColumns.begin(), kColumns.end());
  TextTable steps{{"point", "t", "converged", "solver", "passes", "residual", "rate"}};
  for (const auto& item : items) {
    const Measurements chain = Measurements::read(item);
    std::vector<Measurements::Row>& rows = checks[item.label].rows;
    std::ranges::copy_if(chain.rows, std::back_inserter(rows),
                         [](const auto& row) { return !row.level; });
    points.push_back({std::to_string(points.size() - 1), item.label});
    for (const std::string_view column : kColumns) {
      const auto row = std::ranges::find(rows, column, &Measurements::Row::quantity);
      points.back().push_back(row == rows.end() ? "" : exact_text(row->estimate.value));
    }
    add_steps(steps, item, chain);
    const Tensor image =
        read_tensor(item.open(), item.open().has("raw/image") ? "raw/image" : "raw/reconstruction");
    if (image.dim() == 3 && (image.size(0) == 1 || image.size(0) == 3)) {
      pipeline::write_file(context.output_file(item.label + ".png", "reconstructions"),
                           to_png(image));
    }
  }
  if (steps.back().size() > steps.front().size()) steps.front().emplace_back("rho");
  pipeline::write_file(context.output_file("points.csv"), to_csv(points));
  pipeline::write_file(context.output_file("steps.csv"), to_csv(steps));
}

const Stage stage(
    {
        .name = "latents",
        .summary = "Gathers inversions into arrays, in the order of their points.",
        .inputs = {{.name = "inversions", .accepts = "invert"},
                   {.name = "checks", .accepts = "latent_check", .optional = true}},
        .output = "files",
        .writes = "`latent.npy`, `reconstruction.npy`, `points.csv`, `steps.csv`, and images in "
                  "`reconstructions/`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
