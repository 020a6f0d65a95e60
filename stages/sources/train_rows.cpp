#include "stages/common/data_artifact.hpp"
#include "stages/common/seeds.hpp"
#include "stages/lib/models/row_training.hpp"

namespace dgprobe {
namespace {

int64_t steps_for(const Context& context, int64_t rows) {
  const int64_t steps = context.integer("steps");
  return std::llround(context.real("share") *
                      static_cast<double>(steps > 0 ? steps : RowTraining::usual_steps(rows)));
}

Json inspect(const Context& context) {
  const Json& data = context.facts("data");
  if (!data.contains("rows")) throw InputError("`data` must be loaded without a model");
  Json facts =
      ModelFacts{.timesteps = Process().timesteps(), .shape = {data.at("axes").get<int64_t>()}}
          .json();
  facts["rows"] = data.at("rows");
  facts["passes"] = 4 * RowTraining::kBatch * steps_for(context, data.at("rows").at("rows"));
  facts["needs"] = kRowNeeds;
  return facts;
}

void run(Context& context) {
  const ArtifactReader data = context.input("data").open();
  const TrainingSet set = read_training_set(data);
  RowConfig config{.row_shape = data.read<int64_t>("row_shape"),
                   .columns = data.read<std::string>("columns"),
                   .rows = set.order.size(0),
                   .steps = steps_for(context, set.order.size(0))};
  Weights weights(stage_random(context).split("weights"), at::Device(context.device()));
  const RowTraining training(set, weights, stage_random(context));
  TrainingOptions options = RowTraining::options(config.steps);
  options.checkpoint = context.checkpoint();
  const std::vector<double> losses = train(
      weights.all(), [&](int64_t step) { return training.loss(step); }, options,
      [&](double fraction) { context.progress(fraction); });

  config.losses = training.losses();
  ModelData model{.architecture = kRowArchitecture,
                  .config = Json(config).dump(),
                  .shape = {set.coordinates.axes()},
                  .process = {},
                  .weights = weights.tensors()};
  model.weights.merge(set.coordinates.tensors());
  ArtifactWriter& artifact = context.output();
  write_model(artifact, model);
  artifact.write("raw/loss", losses);
}

const Stage stage(
    {
        .name = "train_rows",
        .summary = "Trains a small denoiser on the codes of a data set, and measures its loss on "
                   "rows that it held out.",
        .inputs = {data_input()},
        .params = seeded({
            count("steps", 0,
                  "Adam steps. 0 takes one and a half for each distinct row, from 2,000 to 15,000.",
                  0, 1e7),
            real("share", 1, "Of those steps.", 0, 1),
        }),
        .output = "model",
        .writes = "`weights`, `betas`, `raw/loss` for each step, and the held-out losses in the "
                  "attribute `config`.",
        .on_device = true,
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
