#pragma once

#include <string>
#include <vector>

#include "stages/lib/network/kernels/cpu_sweeps.hpp"
#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/layers/pointwise.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// Adds a stack of ConcatSquash layers (Grathwohl et al., 2019) of the given widths, input first:
/// y = Linear(x)·sigmoid(Linear(c)) + Linear(c), where c is the graph's context. All but the last
/// are followed by the activation.
LayerGraph::Value add_concat_squash(LayerGraph& graph, LayerGraph::Value x, Weights& weights,
                                    const std::vector<int64_t>& widths, int64_t context_width,
                                    Nonlinearity activation);

}  // namespace dgprobe
