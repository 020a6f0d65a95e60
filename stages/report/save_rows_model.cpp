#include <fmt/ranges.h>

#include "stages/common/data_artifact.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/report/data_notes.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

void save(Context& context, const char* input, const std::string& folder) {
  const ArtifactReader model = context.input(input).open();
  pipeline::write_file(context.output_file(kRowConfigFile, folder),
                       Json(read_row_config(model)).dump(2) + '\n');
  pipeline::write_file(context.output_file(kRowWeightsFile, folder),
                       to_safetensors(read_tensors(model, "weights")));
}

void run(Context& context) {
  save(context, "model", "");
  save(context, "check", "check");
  context.print(
      pipeline::printable(to_paragraph(fmt::to_string(fmt::join(data_notes(context), " ")))));
}

const Stage stage(
    {
        .name = "save_rows_model",
        .summary = "Writes two models of `train_rows` as a folder that `load_model` reads.",
        .inputs = {{.name = "data", .accepts = "data", .sees_left_out = true},
                   model_input(/*is_run=*/false),
                   {.name = "check", .accepts = "model"}},
        .output = "files",
        .writes = "`row_model.json` and `row_model.safetensors`, and the same in `check/`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
