#include "stages/lib/datasets/manifold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <regex>
#include <stdexcept>

namespace dgprobe {
namespace {

using Kind = ManifoldSpec::Kind;

constexpr int64_t kMostAmbient = 1 << 22;
constexpr int64_t kMostCurved = 1000;
// In pixels.
constexpr double kBlobWidth = 1.3;
constexpr double kBlobMargin = 2.5;
constexpr double kBlobSpacing = 4.5;
constexpr int64_t kPixelsPerBlob = 64;

/// Its own inverse.
Tensor hartley(const Tensor& x) {
  const Tensor spectrum = at::view_as_real(at::fft_fft(x, std::nullopt, -1, "ortho"));
  return spectrum.select(-1, 0) - spectrum.select(-1, 1);
}

int64_t side_of(int64_t pixels) { return std::lround(std::sqrt(pixels)); }

/// Why a piece cannot be made, or null.
const char* misfit(Kind kind, int64_t d, int64_t ambient) {
  if (d > ambient) return "a dimension is above the ambient one";
  if (kind == Kind::sphere && (d == 0 || d == ambient)) return "a sphere needs 0 < d < D";
  if (kind == Kind::curved && (d == 0 || 2 * d > ambient || d > kMostCurved))
    return "a curved piece needs 0 < 2d ≤ D, and d ≤ 1000";
  if (kind != Kind::blobs) return nullptr;
  const int64_t side = side_of(ambient);
  if (side * side != ambient || side % 2 != 0 || side < 8)
    return "blobs need D to be the square of an even side, from 8";
  const bool fits = d > 0 && d % 2 == 0 && d / 2 <= std::min<int64_t>(ambient / kPixelsPerBlob, 8);
  return fits ? nullptr
              : "each blob has two dimensions and needs 64 pixels, and there can be 1 to 8";
}

Tensor blob_images(int64_t blobs, int64_t side, int64_t count, Random& random) {
  Tensor centres = at::empty({0, blobs, 2});
  while (centres.size(0) < count) {
    const Tensor drawn = random.uniform({8 * count, blobs, 2}, kBlobMargin,
                                        static_cast<double>(side - 1) - kBlobMargin);
    const Tensor close = (drawn.unsqueeze(1) - drawn.unsqueeze(2)).norm(2, 3) < kBlobSpacing;
    centres = at::cat({centres, drawn.index({close.sum({1, 2}) == blobs})});
  }
  const Tensor offsets = at::arange(side) - centres.slice(0, 0, count).unsqueeze(3);
  const Tensor profiles = (offsets.square() / (-2 * kBlobWidth * kBlobWidth)).exp();
  return 2 * profiles.select(2, 0).mT().bmm(profiles.select(2, 1)).flatten(1) - 1;
}

}  // namespace

ManifoldSpec ManifoldSpec::parse(const std::string& text) {
  static const std::map<std::string, Kind> kinds{{"gaussian", Kind::gaussian},
                                                 {"cube", Kind::cube},
                                                 {"sphere", Kind::sphere},
                                                 {"curved", Kind::curved},
                                                 {"blobs", Kind::blobs}};
  static const std::regex form(R"(([a-z]{1,16}) (\d{1,7}(?: ?\+ ?\d{1,7}){0,63}) in (\d{1,7}))");
  std::smatch parts;
  if (!std::regex_match(text, parts, form) || !kinds.contains(parts[1])) {
    throw std::invalid_argument(
        fmt::format("'{}' is not like 'cube 10+30 in 100'; the kinds are gaussian, cube, sphere, "
                    "curved and blobs",
                    text));
  }
  ManifoldSpec spec{.kind = kinds.at(parts[1]), .dimensions = {}, .ambient = std::stoll(parts[3])};
  if (spec.ambient < 1 || spec.ambient > kMostAmbient) {
    throw std::invalid_argument(fmt::format("'{}': D must be from 1 to {}", text, kMostAmbient));
  }
  const std::regex number(R"(\d+)");
  for (std::sregex_iterator match(parts[2].first, parts[2].second, number), end; match != end;
       ++match) {
    const int64_t d = spec.dimensions.emplace_back(std::stoll(match->str()));
    if (const char* reason = misfit(spec.kind, d, spec.ambient)) {
      throw std::invalid_argument(fmt::format("'{}': {}", text, reason));
    }
  }
  return spec;
}

std::vector<int64_t> ManifoldSpec::shape() const {
  if (kind == Kind::blobs) return {1, side_of(ambient), side_of(ambient)};
  return {ambient};
}

Manifold Manifold::draw(const ManifoldSpec& spec, double separation, Random random) {
  const int64_t pieces = std::ssize(spec.dimensions);
  const int64_t d = spec.kind == Kind::curved ? std::ranges::max(spec.dimensions) : 0;
  const Tensor directions = random.normal(pieces, spec.ambient);
  return {.spec = spec,
          .centres = directions * (separation / std::numbers::sqrt2) / directions.norm(2, 1, true),
          .signs = random.signs(pieces, spec.ambient),
          .waves = random.normal(pieces * (d + 1), d).view({pieces, d + 1, d})};
}

Tensor Manifold::to_piece(int64_t piece, const Tensor& v) const {
  return hartley(signs[piece] * v);
}

Tensor Manifold::from_piece(int64_t piece, const Tensor& y) const {
  return signs[piece] * hartley(y);
}

Tensor Manifold::sample(int64_t piece, int64_t count, Random& random) const {
  const int64_t d = spec.dimensions.at(static_cast<size_t>(piece));
  if (spec.kind == Kind::blobs) return blob_images(d / 2, side_of(spec.ambient), count, random);

  Tensor y;
  if (spec.kind == Kind::gaussian) {
    y = random.normal(count, d);
  } else if (spec.kind == Kind::sphere) {
    y = random.normal(count, d + 1);
    y *= std::sqrt(d + 1) / y.norm(2, 1, true);
  } else {
    y = random.uniform({count, d}, -std::numbers::sqrt3, std::numbers::sqrt3);
  }
  if (spec.kind == Kind::curved) {
    const Tensor wave = waves[piece].slice(1, 0, d);
    y = at::cat({y, (wave[0] + y.mm(wave.slice(0, 1, d + 1)) / std::sqrt(d)).sin()}, 1);
  }
  y = at::constant_pad_nd(y, {0, spec.ambient - y.size(1)});
  return (centres[piece] + from_piece(piece, y.to(at::kDouble))).to(at::kFloat);
}

}  // namespace dgprobe
