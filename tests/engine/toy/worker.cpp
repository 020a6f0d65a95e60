// A worker whose stages do arithmetic, so that the engine can be tested without any numerics.

#include "pipeline/worker/worker.hpp"

#include <unistd.h>

#include <csignal>

#include "pipeline/stage/stage.hpp"

namespace dgprobe::pipeline {
namespace {

int64_t value_of(const InputItem& item) { return item.open().attribute<int64_t>("value"); }

const Stage numbers(
    {.name = "numbers",
     .summary = "An item for each value.",
     .params = {{.name = "values", .list = true}},
     .output = "numbers"},
    [](Context& context) {
      int index = 0;
      for (const int64_t value : context.param("values")) {
        context.output("n" + std::to_string(index++)).set_attribute("value", value);
      }
    },
    [](const Context& context) {
      return Json{{"items", context.param("values").size()}, {"levels", 10}};
    });

const Stage divide(
    {.name = "divide",
     .summary = "Rounds down, so that different inputs can give the same output. 13 is fatal.",
     .inputs = {{.name = "x", .accepts = "numbers", .each = true}},
     .params =
         {{.name = "by", .fallback = 1},
          {.name = "level", .fallback = 0, .min = 0, .below = "levels"},
          {.name = "rate", .type = Type::real, .fallback = 1},
          {.name = "mode", .type = Type::text, .fallback = "floor", .choices = {"floor", "no"}},
          {.name = "seed", .fallback = 0, .inherits = true}},
     .output = "numbers",
     .on_device = true},
    [](Context& context) {
      ArtifactWriter& output = context.output();
      const int64_t by = context.integer("by");
      if (by == 13) kill(getpid(), SIGKILL);
      if (by == 0) throw std::runtime_error("division by zero");
      output.set_attribute("value", value_of(context.input("x")) / by);
    });

const Stage total({.name = "total",
                   .summary = "Adds every item of every input.",
                   .inputs = {{.name = "terms", .accepts = "numbers", .many = true}},
                   .output = "numbers"},
                  [](Context& context) {
                    int64_t sum = 0;
                    for (const InputItem& item : context.inputs("terms")) sum += value_of(item);
                    context.output().set_attribute("value", sum);
                    write_file(context.output_file("total.txt"), std::to_string(sum));
                  });

const Stage reciprocal({.name = "reciprocal",
                        .summary = "60/x for a batch at a time, with the size of the batch.",
                        .inputs = {{.name = "x", .accepts = "numbers", .each = true}},
                        .output = "numbers",
                        .needs = {.batch = 4}},
                       [](std::span<Context> contexts) {
                         for (Context& context : contexts) {
                           const int64_t x = value_of(context.input("x"));
                           if (x == 0) throw std::runtime_error("division by zero");
                           context.output().set_attribute("value", 60 / x);
                           context.print(std::to_string(contexts.size()));
                         }
                       });

const Stage worker_id({.name = "worker_id",
                       .summary = "The process that ran the task.",
                       .inputs = {{.name = "x", .accepts = "numbers", .each = true}},
                       .output = "files"},
                      [](Context& context) {
                        write_file(context.output_file("id"), std::to_string(getpid()));
                      });

const Stage length({.name = "length",
                    .summary = "The size of a file.",
                    .params = {{.name = "of", .type = Type::file}},
                    .output = "size"},
                   [](Context& context) {
                     write_file(context.output_file("size.txt"),
                                std::to_string(fs::file_size(context.path("of"))));
                   });

}  // namespace
}  // namespace dgprobe::pipeline

int main(int argc, char** argv) {
  using namespace dgprobe::pipeline;
  const Runtime runtime{.versions = [] { return Json("toy"); },
                        .source = __FILE__,
                        .around =
                            [](const Context&, const std::function<void()>& work) {
                              work();
                              return Usage{.forward = 1};
                            }};
  return worker_main({argv, static_cast<size_t>(argc)}, runtime);
}
