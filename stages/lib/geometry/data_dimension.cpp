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

/// A surface may hold a smaller one, so it raises a count only from a finer scale.
bool overrules(const LocalSurface& surface, const Reading& reading) {
  if (surface.dimension() <= reading.count)
    return surface.dimension() > 0 && surface.dimension() < reading.count;
  return surface.reach < 2 * row_levels().at(reading.place).ratio() ||
         reading.kind == Kind::gradual || reading.kind == Kind::isolated;
}

Evidence weigh(const DataProbe& probe, const Tensor& x0, const RowSpectra& spectra,
               const Reading& reading, const LocalSurface& surface) {
  const Coordinates& coordinates = probe.coordinates;
  const auto [kind, count, place] = reading;
  if (overrules(surface, reading)) return Evidence::neighbours;
  if (kind == Kind::isolated) return Evidence::isolated;
  if (spectra.moves[place].item<double>() > static_cast<double>((3 * count) + 20))
    return Evidence::off_data;
  if (kind == Kind::gradual) return Evidence::gradual;
  if (probe.config.losses.at(place).is_memorised()) return Evidence::memorised;
  if (kind == Kind::full && coordinates.is_cut()) return Evidence::many_axes;
  if (kind == Kind::full && count == coordinates.columns()) return Evidence::fills;
  if (kind == Kind::faint_gap && surface.dimension() != count) return Evidence::unlearned;
  const Reading other =
      read_spectra(RowSpectra::at(probe.check, x0), probe.check, coordinates, surface);
  return other.count == count && other.kind != Kind::gradual ? Evidence::settled
                                                             : Evidence::unlearned;
}

}  // namespace

std::string_view in_words(Evidence evidence) {
  return kMeanings.at(std::to_underlying(evidence)).words;
}

DataDimension DataProbe::at(const Tensor& x0) const {
  const LocalSurface surface = local_surface(rows, x0);
  const RowSpectra spectra = RowSpectra::at(denoiser, x0);
  const Reading reading = read_spectra(spectra, denoiser, coordinates, surface);
  const int64_t count = overrules(surface, reading) ? surface.dimension() : reading.count;
  const Evidence evidence = config.rows < std::max(kFewestRows, kRowsForEachDimension * count)
                                ? Evidence::few_rows
                                : weigh(*this, x0, spectra, reading, surface);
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
