#include <fmt/format.h>

#include "stages/common/declare.hpp"
#include "stages/common/footprint.hpp"
#include "stages/lib/formats/points.hpp"
#include "stages/lib/models/checkpoint.hpp"
#include "stages/lib/models/row_model.hpp"
#include "stages/lib/models/torchscript.hpp"

namespace dgprobe {
namespace {

/// Those of the first input that can be read, or none if there are no inputs.
/// Labels beside images do not come first.
std::vector<std::vector<int64_t>> shapes_like(const Context& context) {
  std::vector<pipeline::InputFile> files = context.files("like");
  std::ranges::stable_sort(files, {}, [](const auto& file) { return strayness(file.path); });
  for (const pipeline::InputFile& file : files) {
    try {
      return possible_shapes(file.path, context.text("dataset"), context.param("columns"));
    } catch (const std::invalid_argument&) {
      if (&file == &files.back()) throw;
    }
  }
  return {};
}

ModelData load(const Context& context) try {
  const auto label = [&](const char* name) {
    return context.integer(name) < 0 ? std::nullopt : std::optional(context.integer(name));
  };
  return read_model_folder(context.path("source"),
                           {.shape = context.param("shape"),
                            .likely_shapes = [&] { return shapes_like(context); },
                            .label = label("class"),
                            .null_label = label("null_class")});
} catch (const WrongShape& error) {
  throw InputError(fmt::format(
      "{} Give --set 'model.shape=[C, H, W]'. For TorchScript, the first --input gives it too.",
      error.what()));
}

Json inspect(const Context& context) try {
  ModelData model = load(context);
  if (!context.boolean("per_point"))
    require_condition(model.inputs, merged(model.usual_condition, model.null_condition));
  if (model.architecture == "exported")
    ExportedNetwork::check("model.pt2", model.weights, model.process.at(0).t);
  const Json rows = model.architecture == kRowArchitecture ? Json::parse(model.config) : Json();
  Json facts = facts_of(std::move(model), context.device());
  if (!rows.is_null()) facts["rows"] = rows;
  return facts;
} catch (const MissingCondition& error) {
  throw InputError(fmt::format(
      "{}. Choose a class with --set class=N, or give each point's condition with --set "
      "conditions=FILE; see docs/conditions.md",
      error.what()));
}

void run(Context& context) { write_model(context.output(), load(context)); }

const Stage stage(
    {
        .name = "load_model",
        .summary = "Reads a diffusers `UNet2DModel`, or any network as an exported `model.pt2` or "
                   "a TorchScript `model.pt`, with its scheduler and any autoencoder. It also "
                   "reads a folder of `dgprobe train`.",
        .params =
            {
                {.name = "source",
                 .type = Type::folder,
                 .doc = "A diffusers folder, or its name on the Hub, perhaps with `@revision`. For "
                        "any other network, state dict or pickle, load it in Python and export it "
                        "into a folder; see docs/export.md, or docs/models.md for torch.jit.trace.",
                 .extensions = {".json", ".safetensors", ".bin", ".pt", ".pt2"},
                 .hub_files = Checkpoint::files()},
                {.name = "shape",
                 .fallback = Json::array(),
                 .doc = "The shape of one point, in place of a UNet's `sample_size`. TorchScript "
                        "needs it,",
                 .list = true,
                 .min = 1},
                {.name = "like",
                 .type = Type::files,
                 .fallback = pipeline::no_files(),
                 .doc = "or inputs, of which the first gives that shape.",
                 .extensions = point_extensions()},
                text_param("dataset", "", "The array of `like` to take, in a file of several."),
                {.name = "columns",
                 .type = Type::text,
                 .fallback = Json::array(),
                 .doc = "The columns of `like` to take, in a table.",
                 .list = true},
                count("class", -1, "The class to condition on, if the model has classes.", -1),
                count("null_class", -1,
                      "The class that stands for none, which `guidance` then needs.", -1),
                flag("per_point",
                     "The points bring their own conditions, so the model needs none."),
            },
        .output = "model",
        .writes = "`betas` or the attribute `scheduler`, `weights` or `script`, and any "
                  "`condition`, `null_condition`, `encoder` and `decoder`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
