#pragma once

#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

/// Gives the node the files of each parameter that names a model on the Hugging Face Hub, and
/// downloads those that the cache lacks.
///
/// Returns why they are not there, or nothing if they are. That is an error unless the node is
/// optional or this is a dry run.
std::string fetch_remote_files(Node& node, Session& session);

}  // namespace dgprobe::pipeline
