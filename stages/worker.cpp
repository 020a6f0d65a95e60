// The program that runs the stages. Each of them registers itself.

#include "pipeline/worker/worker.hpp"

#include "pipeline/core/error.hpp"
#include "stages/lib/device.hpp"
#include "stages/lib/network/passes.hpp"
#include "stages/lib/network/work.hpp"
#include "stages/versions.hpp"

namespace dgprobe {
namespace {

pipeline::Usage around(const pipeline::Context& context, const std::function<void()>& work) {
  prepare_device(context.device(), context.threads());
  passes() = {};
  operations() = 0;
  try {
    work();
  } catch (const std::range_error& error) {
    throw pipeline::ItemError(error.what());
  } catch (const c10::LinAlgError& error) {
    throw pipeline::ItemError(error.what_without_backtrace());
  } catch (const c10::OutOfMemoryError&) {
    throw std::runtime_error("the GPU has too little free memory for one point; try --device cpu");
  } catch (const c10::Error& error) {
    throw std::runtime_error(error.what_without_backtrace());
  }
  return {.forward = passes().forward,
          .tangent = passes().tangent,
          .adjoint = passes().adjoint,
          .operations = operations()};
}

}  // namespace
}  // namespace dgprobe

int main(int argc, char** argv) {
  return dgprobe::pipeline::worker_main(
      {argv, static_cast<size_t>(argc)},
      {.versions = dgprobe::library_versions, .source = __FILE__, .around = dgprobe::around});
}
