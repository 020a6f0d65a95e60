// The parameters that choose what to read within a file.
#pragma once

#include "stages/common/declare.hpp"
#include "stages/lib/formats/rows.hpp"

namespace dgprobe {

/// Adds `dataset` and `columns`, which choose within a file.
inline std::vector<Param> with_file_choices(std::vector<Param> params) {
  params.push_back(text_param(
      "dataset", "", "The array to take in an HDF5, `.npz` or `.pt` file, if several fit."));
  params.push_back({.name = "columns",
                    .type = Type::text,
                    .fallback = Json::array(),
                    .doc = "The columns to take in a table, by name or by number from 1.",
                    .list = true});
  return params;
}

/// The format for a model's `config`, or for none if that is null.
inline RowFormat row_format(const Context& context, const Json& config) {
  RowFormat format{.dataset = context.text("dataset"), .columns = context.param("columns")};
  if (config.is_null()) return format;
  format.shape = config.at("row_shape").get<std::vector<int64_t>>();
  format.names = config.at("columns");
  return format;
}

}  // namespace dgprobe
