#include "stages/lib/models/concat_squash.hpp"

#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/scale_shift.hpp"

namespace dgprobe {

LayerGraph::Value add_concat_squash(LayerGraph& graph, LayerGraph::Value x, Weights& weights,
                                    const std::vector<int64_t>& widths, int64_t context_width,
                                    Nonlinearity activation) {
  for (size_t i = 1; i < widths.size(); ++i) {
    const std::string name = "denoiser." + std::to_string(i - 1);
    const auto from_context = [&](const char* part, bool with_bias) {
      return graph.add<Linear>({LayerGraph::kContext},
                               weights.affine(name + part, {widths[i], context_width}, with_bias));
    };
    const LayerGraph::Value gate =
        graph.add<Activation>({from_context(".gate", true)}, Activation::Kind::sigmoid);
    const LayerGraph::Value shift = from_context(".shift", false);
    x = graph.add<Linear>({x}, weights.affine(name + ".linear", {widths[i], widths[i - 1]}));
    x = graph.add<ScaleShift>(
        {x, gate, shift},
        ScaleShift::Options{.activation = i + 1 < widths.size() ? activation : Nonlinearity()});
  }
  return x;
}

}  // namespace dgprobe
