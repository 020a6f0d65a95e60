// Short ways to write a stage's declaration.
#pragma once

#include <string>
#include <vector>

#include "pipeline/stage/stage.hpp"

namespace dgprobe {

using pipeline::Context;
using pipeline::Input;
using pipeline::InputError;
using pipeline::Json;
using pipeline::Param;
using pipeline::Stage;
using pipeline::Type;

/// Far above real use. It keeps a slip of the finger from asking for all the memory.
constexpr double kMostCount = 1'000'000;

inline Param count(std::string name, int64_t fallback, std::string doc, double min = 1,
                   double max = kMostCount) {
  return {
      .name = std::move(name), .fallback = fallback, .doc = std::move(doc), .min = min, .max = max};
}

inline Param real(std::string name, double fallback, std::string doc, double min = 0,
                  double max = Param().max) {
  return {.name = std::move(name),
          .type = Type::real,
          .fallback = fallback,
          .doc = std::move(doc),
          .min = min,
          .max = max};
}

inline Param text_param(std::string name, const std::string& fallback, std::string doc) {
  return {.name = std::move(name), .type = Type::text, .fallback = fallback, .doc = std::move(doc)};
}

/// Has the parameter follow the experiment's of the same name.
inline Param inherited(Param param) {
  param.inherits = true;
  return param;
}

/// False by default.
inline Param flag(std::string name, std::string doc) {
  return {.name = std::move(name), .type = Type::boolean, .fallback = false, .doc = std::move(doc)};
}

/// The first choice is the default.
inline Param choice(std::string name, const std::vector<std::string>& choices, std::string doc) {
  return {.name = std::move(name),
          .type = Type::text,
          .fallback = choices.front(),
          .doc = std::move(doc),
          .choices = choices};
}

inline Param timestep(std::string name = "t", std::string doc = "The timestep, from 0.") {
  return {.name = std::move(name), .doc = std::move(doc), .min = 0, .below = "timesteps"};
}

/// For a stage that runs the network, or else only reads of it.
inline Input model_input(bool is_run = true) {
  return {.name = "model", .accepts = "model", .on_device = is_run};
}

/// An input that the stage takes point by point.
inline Input each(std::string name, std::string accepts) {
  return {.name = std::move(name), .accepts = std::move(accepts), .each = true};
}

}  // namespace dgprobe
