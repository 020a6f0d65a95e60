#include "stages/lib/geometry/data_dimension.hpp"

#include <algorithm>
#include <utility>

#include "stages/lib/geometry/local_surface.hpp"

namespace dgprobe {
namespace {

using Kind = Reading::Kind;

constexpr int64_t kFewestRows = 100;
constexpr int64_t kRowsForEachDimension = 10;

struct Meaning {
  Status status;
  std::string_view words;
};

/// In the order of `Evidence`.
constexpr auto kMeanings = std::to_array<Meaning>({
    {.status = Status::ok, .words = "Another seed and more training leave it unchanged."},
    {.status = Status::upper_bound,
     .words = "It is still changing as the network learns. More training steps would help."},
    {.status = Status::upper_bound,
     .words = "The nearest rows lie on a surface that is finer than the network has learned. More "
              "training steps may help."},
    {.status = Status::lower_bound,
     .words = "The network has memorised its rows at this scale. More rows would help."},
    {.status = Status::lower_bound,
     .words = "The network holds this as an isolated point, so it has memorised it. More distinct "
              "rows would help."},
    {.status = Status::unresolved,
     .words = "There are too few rows to tell. More rows would help."},
    {.status = Status::unresolved,
     .words = "It lies apart from the rows that were trained on, as an outlier or in other units."},
    {.status = Status::upper_bound,
     .words = "The rows vary in every direction that the columns allow, as noise does. More "
              "training steps may find a constraint, if there is one."},
    {.status = Status::unresolved,
     .words = "The rows vary along all the principal axes that are kept, and may along others."},
    {.status = Status::unresolved,
     .words = "The count changes with the scale, and has no clear step. If the data has one "
              "dimension, more rows and more training steps would find it."},
});

}  // namespace

std::string_view in_words(Evidence evidence) {
  return kMeanings.at(std::to_underlying(evidence)).words;
}

DataDimension DataProbe::at(const Tensor& x0) const {
  const LocalSurface surface = local_surface(rows, x0);
  const RowSpectra spectra = RowSpectra::at(denoiser, x0);
  const Reading reading = read_spectra(spectra, denoiser, coordinates, surface);
  // A surface may hold a smaller one, so it raises a count only from a finer scale.
  const bool is_finer = surface.reach < 2 * row_levels().at(reading.place).ratio() ||
                        reading.kind == Kind::gradual || reading.kind == Kind::isolated;
  const bool is_overruled = surface.dimension() > reading.count
                                ? is_finer
                                : surface.dimension() > 0 && surface.dimension() < reading.count;
  const int64_t count = is_overruled ? surface.dimension() : reading.count;

  const Evidence evidence = [&] {
    if (config.rows < std::max(kFewestRows, kRowsForEachDimension * count))
      return Evidence::few_rows;
    if (is_overruled) return Evidence::neighbours;
    if (reading.kind == Kind::isolated) return Evidence::isolated;
    if (spectra.moves[reading.place].item<double>() > static_cast<double>((3 * count) + 20))
      return Evidence::off_data;
    if (reading.kind == Kind::gradual) return Evidence::gradual;
    if (config.losses.at(reading.place).is_memorised()) return Evidence::memorised;
    if (reading.kind == Kind::full && coordinates.is_cut()) return Evidence::many_axes;
    if (reading.kind == Kind::full && count == coordinates.columns()) return Evidence::fills;
    if (reading.kind == Kind::faint_gap && surface.dimension() != count) return Evidence::unlearned;
    const Reading other = read_spectra(RowSpectra::at(check, x0), check, coordinates, surface);
    return other.count == count && other.kind != Kind::gradual ? Evidence::settled
                                                               : Evidence::unlearned;
  }();
  const Meaning& meaning = kMeanings.at(std::to_underlying(evidence));
  const Tensor tangents = count > 0 && surface.dimension() == count
                              ? surface.tangents
                              : std::get<1>(at::linalg_eigh(spectra.matrices[reading.place]))
                                    .t()
                                    .flip(0)
                                    .slice(0, 0, count);
  return {.lid = {.value = static_cast<double>(count),
                  .status = meaning.status,
                  .note = std::string(meaning.words)},
          .spectra = spectra,
          .place = reading.place,
          .tangents = tangents};
}

}  // namespace dgprobe
