#include "stages/report/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

constexpr size_t kDirections = 8;
/// Of an eigenvector that is shown, as a share of its eigenvalue.
constexpr double kMostResidual = 0.2;

/// The image of a latent model's code, or else the thing itself.
Tensor shown(const ArtifactReader& artifact, const char* decoded, const char* own) {
  return read_tensor(artifact, artifact.has(decoded) ? decoded : own);
}

std::string thumbnail(const Tensor& image, const std::string& title, const std::string& caption) {
  return html_figure(html_image("image/png", to_png(image), title), title, caption);
}

/// Values [H, W] from 0 to 1, as black, red, yellow and white, which only ever grow lighter.
Tensor as_heat(const Tensor& values) {
  return (2 * ((3 * values) - at::arange(3).view({3, 1, 1})).clamp(0, 1)) - 1;
}

}  // namespace

Pictures::Pictures(const Context& context, const std::set<std::string>& labels) {
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    if (labels.contains(item.label)) items_[{item.label, ""}] = item;
  });
  context.for_each_input("rows", [&](const pipeline::InputItem& item) {
    if (labels.contains(item.label)) items_[{item.label, item.stage}] = item;
  });
}

std::optional<ArtifactReader> Pictures::artifact(const std::string& label, const char* stage,
                                                 const char* array) const {
  const auto item = items_.find({label, stage});
  if (item == items_.end() || !item->second.open().has(array)) return std::nullopt;
  return item->second.open();
}

std::string Pictures::input(const std::string& label, const std::string& title,
                            const std::string& caption) const {
  const auto point = artifact(label, "", "x");
  const Tensor x = point ? shown(*point, "image", "x") : Tensor();
  return x.defined() && x.dim() == 3 ? thumbnail(x, title, caption) : "";
}

bool Pictures::are_codes() const {
  return std::ranges::any_of(items_, [&](const auto& entry) {
    return artifact(entry.first.first, "", "image").has_value();
  });
}

std::string Pictures::inversion(const std::string& label) const {
  const auto chain = artifact(label, "invert", "raw/latent");
  if (!chain) return "";
  const Tensor latent = read_tensor(*chain, "raw/latent");
  const Tensor decoded = shown(*chain, "raw/image", "raw/reconstruction");
  if (decoded.dim() != 3) return "";
  const Tensor standard = latent / chain->attribute<double>("spread");
  return (latent.dim() == 3 ? thumbnail(standard / 3, "Its latent", "from −3 to 3") : "") +
         thumbnail(decoded, "Decoded again", "");
}

std::string Pictures::map(const std::string& label) const {
  const auto curve = artifact(label, "curve", "raw/map");
  if (!curve) return "";
  const Tensor values = read_tensor(*curve, "raw/map");
  const double most = std::max(values.max().item<double>(), 1e-9);
  return thumbnail(as_heat(values / most), "Its dimension",
                   fmt::format("from 0 (black) to {:.2g} a pixel (white)", most));
}

std::pair<std::string, std::string> Pictures::directions(const std::string& label) const {
  const auto source = artifact(label, "lid", "raw/tangent_basis").or_else([&] {
    return artifact(label, "directions", "raw/tangent_basis");
  });
  if (!source) return {};
  const Tensor basis = shown(*source, "raw/tangent_images", "raw/tangent_basis");
  if (basis.dim() != 4 || basis.size(0) == 0) return {};
  const std::vector<double> values = to_vector(read_tensor(*source, "raw/tangent_values"));
  const std::vector<double> residuals = to_vector(read_tensor(*source, "raw/tangent_residuals"));
  std::string html;
  for (size_t i = 0;
       i < std::min(kDirections, values.size()) && residuals[i] <= kMostResidual * values[i]; ++i) {
    const Tensor direction = basis[static_cast<int64_t>(i)];
    html += thumbnail(direction / direction.abs().max(), fmt::format("Direction {}", i + 1),
                      fmt::format("λ\u00a0=\u00a0{:.2f}", values[i]));
  }
  if (html.empty())
    return {"",
            "The tangent directions did not converge within their budget, so they are not shown."};
  return {html,
          fmt::format("The directions are the changes to the image that the model keeps best at "
                      "t = {:g}, where it passes each on multiplied by λ. Grey is no change.",
                      read_tensor(*source, "raw/tangent_t").item<double>())};
}

std::string gallery(const std::string& html) {
  return html.empty() ? "" : "<div class=\"gallery\">\n" + html + "</div>\n";
}

}  // namespace dgprobe
