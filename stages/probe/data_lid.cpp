// The dimension of data that came with no model.

#include "stages/common/data_artifact.hpp"
#include "stages/common/measurements.hpp"
#include "stages/lib/geometry/data_dimension.hpp"
#include "stages/lib/models/model.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kMostNeighbours = 200'000;
/// The values of one point's directions, so that wide rows do not fill the store.
constexpr int64_t kMostDirectionValues = 1 << 15;

/// A worker keeps the last one.
const DataProbe& probe_of(const Context& context) {
  static std::string loaded;
  static std::unique_ptr<DataProbe> probe;
  std::string key = context.device();
  for (const char* name : {"model", "check", "data"}) key += context.input(name).digest;
  if (loaded == key) return *probe;
  const ArtifactReader model = context.input("model").open();
  const ArtifactReader check = context.input("check").open();
  const RowConfig config = read_row_config(model);
  const TrainingSet set = read_training_set(context.input("data").open());
  if (context.input("model").digest == context.input("check").digest)
    throw InputError("`check` must be another model than `model`");
  const auto denoiser = [&](const ArtifactReader& artifact) {
    std::ignore = read_row_config(artifact);
    if (!read_tensor(artifact, "weights/encoder").equal(set.coordinates.encoder))
      throw InputError("`model`, `check` and `data` must have the same axes");
    return Model(read_model(artifact), at::Device(context.device())).denoiser();
  };
  probe = std::make_unique<DataProbe>(denoiser(model), denoiser(check), config, set.coordinates,
                                      set.distinct().slice(0, 0, kMostNeighbours));
  loaded = key;
  return *probe;
}

Json inspect(const Context& context) {
  // Its eigenvalues and its neighbours cost several times as much as its own passes.
  return {{"passes", 64 * (8 + ModelFacts::of(context).shape.front())}};
}

void run(Context& context) {
  const DataProbe& probe = probe_of(context);
  const DataDimension found =
      probe.at(read_tensor(context.input("points").open(), "x").view({1, -1}));
  const std::vector<NoiseLevel>& levels = row_levels();
  std::vector<Measurements::Row> rows{{"lid", found.lid, levels.at(found.place)}};
  for (const auto& [level, count, loss] :
       std::views::zip(levels, to_vector(found.spectra.counts()), probe.config.losses)) {
    rows.emplace_back(
        "lid_count",
        Estimate{.value = count}.provided(
            !loss.is_memorised(), std::string(in_words(Evidence::memorised)), Status::lower_bound),
        level);
  }
  ArtifactWriter& artifact = write_measurements(context, std::nullopt, rows);
  write_tensor(artifact, "raw/eigenvalues", found.spectra.values);
  if (found.tangents.size(0) == 0) return;
  const int64_t most =
      std::max<int64_t>(1, kMostDirectionValues / probe.coordinates.spread.size(0));
  write_tensor(artifact, "raw/tangent_basis",
               probe.coordinates.decode_directions(found.tangents.slice(0, 0, most))
                   .unflatten(1, probe.config.row_shape));
}

const Stage stage(
    {
        .name = "data_lid",
        .summary = "The dimension of a data set at one of its rows. It is `ok` only if `check`, a "
                   "network with another seed and less training, agrees with `model`, if `model` "
                   "has not memorised its rows, and if the nearest rows of `data` do not "
                   "contradict it. Otherwise it has its best value, and a note on what would help.",
        .inputs = {model_input(),
                   {.name = "check", .accepts = "model", .on_device = true},
                   data_input(),
                   each("points", "points")},
        .output = "measurements",
        .writes = "`raw/eigenvalues` for each noise level, and `raw/tangent_basis` in the data's "
                  "own columns and units.",
        .quantities = {"lid"},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
