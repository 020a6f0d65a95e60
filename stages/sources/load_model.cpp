#include <fmt/format.h>

#include "stages/common/declare.hpp"
#include "stages/common/unet_file.hpp"
#include "stages/lib/formats/points.hpp"
#include "stages/lib/models/checkpoint.hpp"
#include "stages/lib/models/torchscript.hpp"

namespace dgprobe {
namespace {

/// A module's layers are not known, so it is taken to be as wide as Google's.
constexpr int64_t kActivationsPerValue = 42;

std::vector<int64_t> labels_of(const Context& context) {
  std::vector<int64_t> labels{context.integer("class"), context.integer("null_class")};
  if (labels[0] < 0 && labels[1] >= 0) throw InputError("`null_class` needs a `class` too");
  std::erase(labels, -1);
  return labels;
}

SizedModel from_diffusers(const Context& context) {
  const Checkpoint checkpoint = Checkpoint::read(context.path("source"));
  const std::vector<int64_t> shape = context.param("shape");
  Json config = Json::parse(checkpoint.unet_config);
  if (shape.size() == 3) config["sample_size"] = {shape[1], shape[2]};
  if (config["sample_size"].is_null()) {
    throw InputError(
        "config.json has no sample_size to give the images' size; give --set 'model.shape=[C, H, "
        "W]'");
  }
  SizedModel model =
      unet_model(config.dump(), Weights(checkpoint.weights),
                 SchedulerConfig::parse(checkpoint.scheduler_config), labels_of(context));
  if (!shape.empty() && shape != model.file.shape)
    throw InputError(fmt::format("`shape` must be [{}, height, width]", model.file.shape[0]));
  model.file.latent = checkpoint.latent;
  return model;
}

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

std::vector<int64_t> checked_shape(const Context& context, const std::string& script,
                                   int64_t timesteps) try {
  const std::vector<int64_t> shape = context.param("shape");
  return check_torchscript(script, shape.empty() ? shapes_like(context) : std::vector(1, shape),
                           timesteps);
} catch (const WrongShape& error) {
  throw InputError(fmt::format(
      "{} The shape comes from the first --input, or from --set 'model.shape=[C, H, W]'.",
      error.what()));
}

SizedModel from_torchscript(const Context& context) {
  if (!labels_of(context).empty())
    throw InputError("a TorchScript model takes no class; fix the class when you export it");
  const std::string script = pipeline::read_file(context.path("source") / "model.pt");
  const SchedulerConfig scheduler =
      SchedulerConfig::parse(Checkpoint::read_scheduler_config(context.path("source")));
  const std::vector<int64_t> shape = checked_shape(context, script, scheduler.schedule.steps());
  const int64_t dimension = c10::multiply_integers(shape);
  return {.file = {.architecture = "torchscript",
                   .config = "",
                   .shape = shape,
                   .scheduler = scheduler,
                   .weights = {},
                   .script = script},
          .needs = model_needs(torchscript_traits(shape, at::kCPU), std::ssize(script),
                               kActivationsPerValue * dimension, dimension)};
}

SizedModel load(const Context& context) {
  return Checkpoint::is_torchscript(context.path("source")) ? from_torchscript(context)
                                                            : from_diffusers(context);
}

Json inspect(const Context& context) { return load(context).facts(); }

void run(Context& context) { load(context).file.write(context.output()); }

const Stage stage(
    {
        .name = "load_model",
        .summary = "Reads a diffusers `UNet2DModel` with safetensors or `.bin` weights, or any "
                   "network as a "
                   "TorchScript `model.pt`, and its scheduler.",
        .params =
            {
                {.name = "source",
                 .type = Type::folder,
                 .doc = "A diffusers folder, or its name on the Hub, perhaps with `@revision`. For "
                        "any "
                        "other network, state dict or pickle, load it in Python and save its "
                        "`torch.jit.trace` as `model.pt` in a folder, beside a scheduler; see "
                        "docs/models.md.",
                 .extensions = {".json", ".safetensors", ".bin", ".pt"},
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
            },
        .output = "model",
        .writes = "`betas`, and `weights` or `script`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
