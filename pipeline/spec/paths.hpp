#pragma once

#include "pipeline/spec/value.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// A path parameter as {"path", "files": [{"name", "path"}]}, with the files that it stands for.
///
/// Names go into the key, and paths do not. A single file has no name. In a `folder`, names are
/// relative to it. Among `files` they are base names, or paths within the folder that was named,
/// with as many more parent folders as it takes to tell them apart. Hidden files, stores and
/// dgprobe's own results in a folder are passed over. See `Param::by_path` for the exception.
///
/// A model's name on the Hub is left as {"hub": name}, for when it is known to be needed.
Json resolve_paths(const Param& param, const Value& value);

}  // namespace dgprobe::pipeline
