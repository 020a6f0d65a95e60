#include "stages/common/conditions.hpp"

#include <ranges>

#include "stages/common/model_artifact.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  const Json items = context.facts("points").value("items", Json(1));
  std::ignore = Conditions(context, ModelFacts::of(context).inputs);
  return {{"items", items}};
}

void run(Context& context) {
  const ArtifactReader model = context.input("model").open();
  const std::vector<pipeline::InputItem> points = context.inputs("points");
  const auto labels = std::views::transform(points, &pipeline::InputItem::label);
  const std::vector<Condition> conditions =
      Conditions(context, read_condition_inputs(model))
          .of({labels.begin(), labels.end()}, read_tensors(model, "condition"), context.left_out());
  for (size_t i = 0; i < points.size(); ++i) {
    const ArtifactReader point = points[i].open();
    ArtifactWriter& artifact = context.output(points[i].label);
    for (const char* name : {"x", "image"}) {
      if (point.has(name)) write_tensor(artifact, name, read_tensor(point, name));
    }
    if (point.has_attribute("origin"))
      artifact.set_attribute("origin", point.attribute<int64_t>("origin"));
    if (point.has_attribute("note"))
      artifact.set_attribute("note", point.attribute<std::string>("note"));
    if (point.has_attribute("group"))
      context.annotate("group", point.attribute<std::string>("group"));
    write_tensors(artifact, "condition", conditions[i]);
  }
}

const Stage stage(
    {
        .name = "conditions",
        .summary = "Gives each point the condition, such as a class or a prompt's embedding, that "
                   "the model is to take with it.",
        .inputs = {model_input(/*is_run=*/false),
                   {.name = "points", .accepts = "points", .sees_left_out = true}},
        .params = {conditions_param(
            {}, "Named tensors as `.safetensors`, `.npz` or `.pt`; see docs/conditions.md.")},
        .output = "points",
        .writes = "The point, and each tensor of its `condition`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
