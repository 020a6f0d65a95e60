#include "stages/report/html.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include "stages/lib/formats/png.hpp"

namespace dgprobe {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 72rem; margin: 0 auto; padding: 1rem 1.5rem 3rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ccc }
p, figcaption { max-width: 52rem }
figure { margin: 1.8rem 0 }
figcaption { color: #444; margin-top: .4rem }
img { max-width: 100% }
.scroll { overflow-x: auto; margin: .6rem 0 }
table { border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e2e2e2 }
th { border-bottom-color: #777 }
summary { cursor: pointer; color: #005a8e; margin: .3rem 0 }
.gallery { display: flex; flex-wrap: wrap; gap: .7rem }
.gallery figure { margin: 0; width: 6.2rem; font-size: 12px; overflow-wrap: anywhere }
.gallery img { width: 6.2rem; image-rendering: pixelated; outline: 1px solid #ccc }
)";

}  // namespace

std::string to_png(const Tensor& image, int64_t least) {
  const int64_t repeats = std::max<int64_t>(1, least / std::max(image.size(1), image.size(2)));
  const Tensor shown = image.size(0) == 3 ? image : image.slice(0, 0, 1);
  return encode_png((shown.repeat_interleave(repeats, 1).repeat_interleave(repeats, 2) + 1) / 2);
}

std::string data_url(const std::string& type, const std::string& bytes) {
  std::vector<unsigned char> base64((bytes.size() / 3 * 4) + 5);
  EVP_EncodeBlock(base64.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return fmt::format("data:{};base64,{}", type, reinterpret_cast<const char*>(base64.data()));
}

std::string html_image(const std::string& type, const std::string& bytes,
                       const std::string& description) {
  return fmt::format(R"(<img alt="{}" src="{}">)", html_text(description), data_url(type, bytes));
}

std::string html_figure(const std::string& inner_html, const std::string& title,
                        const std::string& caption) {
  return fmt::format("<figure>{}\n<figcaption><b>{}</b> {}</figcaption></figure>\n", inner_html,
                     html_text(title), html_text(caption));
}

std::string html_page(const std::string& title, const std::string& body_html) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}{3}
</body>
</html>
)",
                     html_text(title), kStyle, body_html, kRunDetails);
}

void write_exhibit(Context& context, const std::string& name, const std::string& html) {
  context.output(name).write("html", std::vector{html});
}

}  // namespace dgprobe
