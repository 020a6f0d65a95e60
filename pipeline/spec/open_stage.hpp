#pragma once

#include <map>
#include <string>

#include "pipeline/spec/value.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// For a node of an open stage: the declaration with the inputs and parameters that the node gives.
Declaration closed_for(Declaration stage, const Value& node);

/// Writes into such a node each of the experiment's parameters that its `run` or one of its scripts
/// names as DG_name. Passing them all would rerun it whenever any of them changed.
/// A `run` that reads a DG_name which it would not get is refused.
void pass_named_params(Value& node, const Declaration& stage,
                       const std::map<std::string, Value>& params);

}  // namespace dgprobe::pipeline
