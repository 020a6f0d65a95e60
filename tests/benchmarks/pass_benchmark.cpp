// Times the three kinds of network pass, on one core and on all.
//
//   pass_benchmark [Google Benchmark's options] DEVICE MODEL:BATCH,BATCH… …
//
// A model is a model's folder, a UNet's config.json for seeded weights, or `cloud` for Luo
// and Hu's on 128 points.

#include <fmt/format.h>

#include <ranges>
#include <span>

#include "pipeline/core/memory.hpp"
#include "stages/lib/device.hpp"
#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/models/luo_hu.hpp"
#include "stages/lib/models/model.hpp"
#include "stages/lib/network/kernels/winograd.hpp"
#include "stages/lib/network/work.hpp"
#include "tests/benchmarks/support.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kTimestep = 30;
constexpr int64_t kCloudPoints = 128;

struct Subject {
  Subject(Denoiser of_model, int64_t dimension)
      : denoiser(std::move(of_model)),
        level(denoiser.process().at(kTimestep)),
        jacobian(denoiser, Random(0).normal(1, dimension), level) {}

  Denoiser denoiser;
  NoiseLevel level;
  Linearization jacobian;
};

/// As a checkpoint would hold them.
NamedTensors fixed(NamedTensors weights) {
  for (Tensor& tensor : std::views::values(weights)) tensor = tensor.detach();
  return weights;
}

ModelData data_of(const std::string& model) {
  if (!model.ends_with(".json")) return read_model_folder(model);
  BinaryFile file(model);
  ModelData data = unet_data(file.text(0, file.size()), Weights(Random(0)));
  data.weights = fixed(data.weights);
  return data;
}

std::unique_ptr<Subject> load(const std::string& name, at::Device device) {
  if (name == "cloud") {
    Weights fresh(Random(0));
    std::ignore = LuoHu(fresh, ddpm_schedule());
    const Model model({.architecture = "luo_hu",
                       .config = "",
                       .shape = {},
                       .process = {},
                       .weights = fixed(fresh.tensors())},
                      device);
    return std::make_unique<Subject>(model.denoiser({.x = Random(1).normal(kCloudPoints, 3)}),
                                     3 * kCloudPoints);
  }
  const Model model(data_of(name), device);
  return std::make_unique<Subject>(model.denoiser(), c10::multiply_integers(model.shape()));
}

/// Only one is in memory at a time.
const Subject& subject_for(const std::string& model, at::Device device) {
  static std::string loaded;
  static std::unique_ptr<Subject> subject;
  if (std::exchange(loaded, model) != model) {
    subject.reset();
    subject = load(model, device);
  }
  return *subject;
}

Tensor run_pass(const Subject& subject, const std::string& kind, const Tensor& rows) {
  if (kind == "forward") return subject.denoiser.noise(rows, subject.level);
  if (kind == "adjoint") return subject.jacobian.apply_transposed(rows);
  const auto rounded = kind == "tangent_bf16" ? std::make_unique<Bf16Products>() : nullptr;
  return subject.jacobian.apply(rows);
}

void measure(benchmark::State& state, const std::string& device, const std::string& model,
             const std::string& kind) try {
  const int64_t batch = state.range(0);
  const auto threads = static_cast<int>(state.range(1));
  const Subject& subject = subject_for(model, prepare_device(device, threads));
  const Tensor rows = Random(2).normal(batch, subject.jacobian.dimension());
  // The first pass lays the weights out, and the second grows the heap around them.
  run_pass(subject, kind, rows);
  pipeline::release_memory();
  run_pass(subject, kind, rows);
  operations() = 0;
  const double seconds = seconds_of([&] {
    while (state.KeepRunning()) benchmark::DoNotOptimize(run_pass(subject, kind, rows));
  });
  const auto iterations = static_cast<double>(state.iterations());
  set_counters(state, threads, seconds / iterations, batch, operations() / iterations,
               pipeline::peak_memory());
} catch (const std::invalid_argument& error) {
  state.SkipWithMessage(error.what());
}

void add_cases(const std::string& device, const std::string& argument) {
  const std::string model = argument.substr(0, argument.rfind(':'));
  for (const char* kind : {"forward", "tangent", "adjoint", "tangent_bf16"}) {
    auto* cases = benchmark::RegisterBenchmark(
        fmt::format("{}/{}", std::filesystem::path(model).stem().string(), kind), measure, device,
        model, kind);
    cases->ArgNames({"batch", "cores"})->UseRealTime()->Unit(benchmark::kMillisecond);
    for (const auto batch : std::views::split(argument.substr(model.size() + 1), ',')) {
      for (const int cores : core_counts())
        cases->Args({std::stoi(std::string(batch.begin(), batch.end())), cores});
    }
  }
}

}  // namespace
}  // namespace dgprobe

int main(int argc, char** argv) try {
  using namespace dgprobe;
  benchmark::Initialize(&argc, argv);
  if (argc < 3) throw std::invalid_argument("usage: pass_benchmark DEVICE MODEL:BATCH,BATCH… …");
  const std::span arguments(argv, static_cast<size_t>(argc));
  prepare_device(arguments[1], 1);
  for (const int cores : core_counts())
    benchmark::AddCustomContext(fmt::format("peak GFLOP/s on {}", cores),
                                fmt::format("{:.0f}", peak_rate(cores) / 1e9));
  for (const char* argument : arguments.subspan(2)) add_cases(arguments[1], argument);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
