#include "stages/report/image_files.hpp"

#include <cairo-ft.h>
#include <cairo-pdf.h>
#include <fmt/ranges.h>

#include <numbers>
#include <ranges>

#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

using Path = Drawing::Path;
using Text = Drawing::Text;
using Image = Drawing::Image;
using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

/// How far below its spot a text's baseline lies.
constexpr double kBaseline = 0.36 * Drawing::kFontSize;
constexpr std::array kDashes{5.0, 4.0};

std::string svg_of(const Path& path) {
  const auto spots = path.spots | std::views::transform([](Spot spot) {
                       return fmt::format("{:.1f},{:.1f}", spot.x, spot.y);
                     });
  const std::string paint =
      path.width == 0 ? fmt::format(R"(fill="#{:06x}" opacity="{}")", path.colour, path.opacity)
                      : fmt::format(R"(fill="none" stroke="#{:06x}" stroke-width="{}")",
                                    path.colour, path.width);
  return fmt::format(
      R"(<polyline points="{}" {}{}/>)", fmt::join(spots, " "), paint,
      path.dashed ? fmt::format(R"( stroke-dasharray="{}")", fmt::join(kDashes, " ")) : "");
}

std::string svg_of(const Text& text) {
  std::string spans;
  double rise = 0;
  for (const Text::Run& run : text.runs) {
    spans += fmt::format(R"(<tspan dy="{}" font-size="{:.3g}">{}</tspan>)",
                         std::exchange(rise, run.rise) - run.rise, run.size(),
                         html_text(pipeline::printable(run.text)));
  }
  return fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" y="{:.1f}" text-anchor="{}">{}</text>)svg",
      text.spot.x, text.spot.y, text.upwards ? -90 : 0, kBaseline,
      std::array{"start", "middle", "end"}.at(static_cast<size_t>(2 * text.anchor)), spans);
}

std::string svg_of(const Image& image) {
  return fmt::format(R"(<image x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" href="{}"/>)",
                     image.corner.x, image.corner.y, image.width, image.height,
                     data_url("image/png", to_png(image.values, 256)));
}

/// The one that is installed beside the program.
cairo_font_face_t* font() {
  static cairo_font_face_t* const face = [] {
    const std::filesystem::path file =
        std::filesystem::canonical("/proc/self/exe").replace_filename("DejaVuSans.ttf");
    FT_Library library = nullptr;
    FT_Face outlines = nullptr;
    if (FT_Init_FreeType(&library) != 0 || FT_New_Face(library, file.c_str(), 0, &outlines) != 0)
      throw std::runtime_error("cannot read the font " + file.string());
    return cairo_ft_font_face_create_for_ft_face(outlines, FT_LOAD_NO_HINTING);
  }();
  return face;
}

void draw(cairo_t* pen, const Path& path) {
  const auto part = [&](uint32_t shift) { return ((path.colour >> shift) & 255U) / 255.0; };
  cairo_set_source_rgba(pen, part(16), part(8), part(0), path.opacity);
  for (const auto [x, y] : path.spots) cairo_line_to(pen, x, y);
  cairo_set_line_width(pen, path.width);
  if (path.dashed) cairo_set_dash(pen, kDashes.data(), kDashes.size(), 0);
  path.width == 0 ? cairo_fill(pen) : cairo_stroke(pen);
}

void draw(cairo_t* pen, const Text& text) {
  cairo_translate(pen, text.spot.x, text.spot.y);
  if (text.upwards) cairo_rotate(pen, -std::numbers::pi / 2);
  const auto length_of = [&](const Text::Run& run) {
    cairo_text_extents_t extents{};
    cairo_set_font_size(pen, run.size());
    cairo_text_extents(pen, run.text.c_str(), &extents);
    return extents.x_advance;
  };
  double x = 0;
  for (const Text::Run& run : text.runs) x -= text.anchor * length_of(run);
  for (const Text::Run& run : text.runs) {
    cairo_move_to(pen, x, kBaseline - run.rise);
    x += length_of(run);
    cairo_show_text(pen, run.text.c_str());
  }
  cairo_new_path(pen);
}

void draw(cairo_t* pen, const Image& image) {
  // Cairo's pixels are blue, green, red and a spare byte.
  const Tensor planes = at::tensor(image.values.size(0) == 3 ? std::vector<int64_t>{2, 1, 0, 0}
                                                             : std::vector<int64_t>(4));
  const Tensor bytes = ((image.values.index_select(0, planes) + 1) * 127.5).round().clamp(0, 255);
  const Tensor pixels = bytes.to(at::kByte).permute({1, 2, 0}).contiguous();
  const auto rows = static_cast<int>(pixels.size(0));
  const auto columns = static_cast<int>(pixels.size(1));
  const Surface source(cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns, rows),
                       cairo_surface_destroy);
  std::copy_n(pixels.const_data_ptr<uint8_t>(), pixels.numel(),
              cairo_image_surface_get_data(source.get()));
  cairo_surface_mark_dirty(source.get());
  cairo_translate(pen, image.corner.x, image.corner.y);
  cairo_scale(pen, image.width / columns, image.height / rows);
  cairo_set_source_surface(pen, source.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(pen), CAIRO_FILTER_NEAREST);
  cairo_paint(pen);
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS)
    throw std::runtime_error(
        fmt::format("cannot draw a figure: {}", cairo_status_to_string(status)));
}

void draw_on(const Surface& surface, const Drawing& drawing, double scale) {
  const std::unique_ptr<cairo_t, decltype(&cairo_destroy)> pen(cairo_create(surface.get()),
                                                               cairo_destroy);
  cairo_scale(pen.get(), scale, scale);
  cairo_set_font_face(pen.get(), font());
  cairo_set_line_join(pen.get(), CAIRO_LINE_JOIN_ROUND);
  for (const auto& shape : drawing.shapes) {
    cairo_save(pen.get());
    std::visit([&](const auto& kind) { draw(pen.get(), kind); }, shape);
    cairo_restore(pen.get());
  }
  check(cairo_status(pen.get()));
}

cairo_status_t append(void* text, const unsigned char* bytes, unsigned int count) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), count);
  return CAIRO_STATUS_SUCCESS;
}

}  // namespace

std::string as_svg(const Drawing& drawing) {
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="DejaVu Sans, sans-serif" stroke-linejoin="round">)",
      drawing.width, drawing.height);
  for (const auto& shape : drawing.shapes)
    svg += '\n' + std::visit([](const auto& kind) { return svg_of(kind); }, shape);
  return svg + "\n</svg>\n";
}

std::string as_pdf(const Drawing& drawing) {
  constexpr double kPointsInPixel = 0.75;
  std::string bytes;
  const Surface surface(
      cairo_pdf_surface_create_for_stream(append, &bytes, kPointsInPixel * drawing.width,
                                          kPointsInPixel * drawing.height),
      cairo_surface_destroy);
  cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_CREATE_DATE,
                                 "1970-01-01T00:00:00Z");
  draw_on(surface, drawing, kPointsInPixel);
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
  return bytes;
}

std::string as_png(const Drawing& drawing) {
  constexpr double kScale = 1.5;
  const Surface surface(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(kScale * drawing.width),
                                 static_cast<int>(kScale * drawing.height)),
      cairo_surface_destroy);
  draw_on(surface, drawing, kScale);
  std::string bytes;
  check(cairo_surface_write_to_png_stream(surface.get(), append, &bytes));
  return bytes;
}

}  // namespace dgprobe
