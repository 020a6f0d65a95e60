// Times the three kinds of network pass on a diffusers checkpoint.
//
//   pass_benchmark [Google Benchmark's options] CHECKPOINT DEVICE THREADS BATCH...

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <span>

#include "stages/lib/device.hpp"
#include "stages/lib/diffusion/checkpoint.hpp"
#include "stages/lib/diffusion/scheduler_config.hpp"
#include "stages/lib/diffusion/unet.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kTimestep = 30;

void add(const std::string& kind, const Tensor& vectors,
         const std::function<Tensor(const Tensor&)>& pass) {
  benchmark::RegisterBenchmark(fmt::format("{}/{}", kind, vectors.size(0)),
                               [=](benchmark::State& state) {
                                 // The first pass packs the weights, and the second grows the heap
                                 // around them.
                                 for (int warm_up = 0; warm_up < 2; ++warm_up) pass(vectors);
                                 while (state.KeepRunning())
                                   benchmark::DoNotOptimize(pass(vectors));
                                 state.SetItemsProcessed(state.iterations() * vectors.size(0));
                               })
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void run(std::span<char*> arguments) {
  const Checkpoint checkpoint = Checkpoint::read(arguments[1]);
  const UNetConfig config = UNetConfig::parse(checkpoint.unet_config);
  Weights weights(checkpoint.weights, prepare_device(arguments[2], std::stoi(arguments[3])));
  const Denoiser denoiser(unet_network(config, weights),
                          SchedulerConfig::parse(checkpoint.scheduler_config).schedule, {});

  Random random(0);
  const int64_t dimension = config.channels * config.height * config.width;
  const Linearization jacobian = denoiser.linearize(random.normal(1, dimension), kTimestep);
  for (const char* batch : arguments.subspan(4)) {
    const Tensor vectors = random.normal(std::stoi(batch), dimension);
    add("forward", vectors, [&](const Tensor& x) { return denoiser.noise(x, kTimestep); });
    add("tangent", vectors, [&](const Tensor& v) { return jacobian.apply(v); });
    add("adjoint", vectors, [&](const Tensor& u) { return jacobian.apply_transposed(u); });
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace dgprobe

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 5)
    throw std::invalid_argument("usage: pass_benchmark CHECKPOINT DEVICE THREADS BATCH...");
  dgprobe::run({argv, static_cast<size_t>(argc)});
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
