#include <fmt/ranges.h>

#include <random>

#include "pipeline/core/files.hpp"
#include "stages/lib/datasets/manifold.hpp"
#include "stages/lib/formats/columns.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/lib/formats/png.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/models/unet_config.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using pipeline::read_file;

/// 1.0 and -2.0 as little-endian float32.
constexpr std::string_view kTwoFloats{"\x00\x00\x80\x3f\x00\x00\x00\xc0", 8};

std::string with_length(const std::string& header, size_t width) {
  return static_cast<char>(header.size()) + std::string(width - 1, '\0') + header +
         std::string(kTwoFloats);
}

/// Every truncation must be refused. A changed byte may pass, but must not crash or raise anything
/// other than the error for bad input.
template <class Read>
void expect_survives_damage(const std::string& valid, size_t optional_tail, const Read& read) {
  const pipeline::ScratchFolder folder(fs::temp_directory_path());
  const auto accepts = [&](const std::string& bytes) {
    pipeline::write_file(folder.path() / "file", bytes);
    try {
      read(folder.path() / "file");
      return true;
    } catch (const std::invalid_argument&) {
      return false;
    }
  };
  ASSERT_TRUE(accepts(valid));
  for (size_t size = 0; size + optional_tail < valid.size(); ++size)
    EXPECT_FALSE(accepts(valid.substr(0, size))) << size;

  constexpr std::string_view kLikely = "0123456789-,()[]{}\"'e.";
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes = valid;
    bytes[random() % bytes.size()] =
        trial % 2 == 0 ? static_cast<char>(random()) : kLikely[random() % kLikely.size()];
    if (!accepts(bytes)) ++refused;
  }
  EXPECT_GT(refused, 300);
}

TEST(Formats, DamagedSafetensorsAreRefused) {
  const std::string valid =
      with_length(R"({"w":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]}})", 8);
  expect_survives_damage(valid, 0, [](const fs::path& path) { return read_safetensors(path); });
}

TEST(Formats, DamagedArraysAreRefused) {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1), }\n";
  expect_survives_damage(std::string("\x93NUMPY\x01\x00", 8) + with_length(header, 2), 0, read_npy);
}

TEST(Formats, DamagedImagesAreRefused) {
  expect_survives_damage(read_file(DATA_FOLDER "/fashion-images/sneaker.png"), 0,
                         [](const fs::path& path) { read_png(path, Decode::pixels); });
}

TEST(Formats, EveryManifoldThatIsAcceptedCanBeSampled) {
  std::mt19937 random(2);
  const std::array kinds{"gaussian", "cube", "sphere", "curved", "blobs", "blob"};
  int accepted = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const auto side = random() % 18;
    const std::string text = fmt::format("{} {}+{} in {}", kinds.at(random() % kinds.size()),
                                         random() % 9, random() % 9, side * side);
    try {
      const ManifoldSpec spec = ManifoldSpec::parse(text);
      Random draws(0);
      const Tensor points = Manifold::draw(spec, 1, draws).sample(1, 2, draws);
      EXPECT_TRUE(points.isfinite().all().item<bool>() && points.size(1) == spec.ambient) << text;
      ++accepted;
    } catch (const std::invalid_argument& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(text));
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(Formats, DamagedConfigurationsAreRefused) {
  expect_survives_damage(read_file(DATA_FOLDER "/fashion-ddpm/unet/config.json"), 1,
                         [](const fs::path& path) { UNetConfig::parse(read_file(path)); });
}

Tensor cloud_in(const fs::path& path) {
  const Table table = read_table(path);
  return values_of(table, columns_of_width(table, {3})).to(at::kFloat);
}

TEST(Formats, ATableReadsTheSameHoweverItWasSaved) {
  const pipeline::ScratchFolder folder(fs::temp_directory_path());
  std::mt19937 random(3);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(std::data(choices)[random() % choices.size()]);
  };
  for (int trial = 0; trial < 300; ++trial) {
    const Tensor cloud = Random(trial).normal(1 + (trial % 5), 3);
    const std::string mark = pick({",", ", ", " ", "   ", "\t", ";"});
    const std::string end = pick({"\n", "\r\n", "\r", "\n\n", " \n"});
    const bool decimal_comma = (mark == ";" || mark == "\t") && random() % 2 == 0;
    std::string text = pick({"", "\xef\xbb\xbf"});
    text += pick({"", "# made by hand, once\n"});
    if (random() % 2 == 0) text += fmt::format("{1}{0}Y{0}z{2}", mark, pick({"x", "\"x\""}), end);
    for (const Tensor& point : cloud.unbind()) {
      std::vector<std::string> cells;
      for (const double value : to_vector(point)) {
        std::string& cell =
            cells.emplace_back(fmt::format(fmt::runtime(pick({"{:.9g}", "{:+.9e}"})), value));
        if (decimal_comma) std::ranges::replace(cell, '.', ',');
      }
      text += fmt::format("{}{}", fmt::join(cells, mark), end);
    }
    pipeline::write_file(folder.path() / "file", text);
    EXPECT_TRUE(cloud_in(folder.path() / "file").equal(cloud)) << text;
  }
}

/// A cloud among columns and lines that are not part of it.
class DressedTable {
 public:
  explicit DressedTable(int seed) : random_(seed), cloud_(Random(seed).normal(6 + (seed % 70), 3)) {
    mark_ = pick({",", "\t", ";", " "});
    comma_ = mark_ != "," && random_() % 2 == 0;
    for (const char* name : {"a", "\"len, mm\"", "\"pos z\""}) kinds_.emplace_back(name);
    for (const char* extra : {"id", "name", "label"}) {
      if (random_() % 2 == 0)
        kinds_.insert(kinds_.begin() + static_cast<int64_t>(random_() % (kinds_.size() + 1)),
                      extra);
    }
    if (random_() % 3 == 0) kinds_.emplace(kinds_.begin(), "\"Unnamed: 0\"");
    lines.push_back(pick({"", "Scan of a chair", "# made in 2024, twice", "sep=;"}));
    lines.push_back(fmt::to_string(fmt::join(kinds_, mark_)));
    for (const Tensor& point : cloud_.unbind()) lines.push_back(row(point));
  }

  [[nodiscard]] const Tensor& cloud() const { return cloud_; }
  [[nodiscard]] std::string text() const { return fmt::to_string(fmt::join(lines, "\n")); }

  std::string row(const Tensor& point) {
    std::vector<std::string> cells;
    int64_t axis = 0;
    for (const std::string& kind : kinds_) {
      if (kind == "name") {
        cells.push_back(
            pick({"cat", "\"class 1\"", "\"a, b; c\"", "\"two\nlines\"", "#2", "12/03/2024"}));
      } else if (kind == "id" || kind == "label" || kind.starts_with("\"Unnamed")) {
        cells.push_back(std::to_string(2 + (random_() % 500)));
      } else {
        cells.push_back(fmt::format("{:.9g}", point[axis++].item<double>()));
        if (comma_) std::ranges::replace(cells.back(), '.', ',');
      }
    }
    return fmt::to_string(fmt::join(cells, mark_));
  }

  std::vector<std::string> lines;

 private:
  std::string pick(std::initializer_list<const char*> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::mt19937 random_;
  Tensor cloud_;
  std::string mark_;
  bool comma_ = false;
  std::vector<std::string> kinds_;
};

TEST(Formats, IndicesLabelsAndTitlesChangeNoPoint) {
  const pipeline::ScratchFolder folder(fs::temp_directory_path());
  for (int seed = 0; seed < 500; ++seed) {
    const DressedTable table(seed);
    pipeline::write_file(folder.path() / "file", table.text());
    SCOPED_TRACE(table.text());
    ASSERT_NO_THROW(ASSERT_TRUE(cloud_in(folder.path() / "file").equal(table.cloud())));
  }
}

TEST(Formats, ARowOfTotalsOrOfOtherLengthIsRefused) {
  const pipeline::ScratchFolder folder(fs::temp_directory_path());
  for (int seed = 0; seed < 300; ++seed) {
    DressedTable table(seed);
    if (seed % 2 == 0) {
      table.lines.push_back(table.row(table.cloud().sum(0)));
    } else {
      table.lines.insert(table.lines.begin() + 3 + (seed % 5), "0");
    }
    pipeline::write_file(folder.path() / "file", table.text());
    ASSERT_THROW(cloud_in(folder.path() / "file"), std::invalid_argument) << table.text();
  }
}

TEST(Formats, AnyTextGivesATableOrAMessage) {
  const pipeline::ScratchFolder folder(fs::temp_directory_path());
  const std::array words{"0", "1", "2", "1.5", "1,234", "x",  "id", "#", "\"",
                         ",", ",", ";", "\t",  " ",     "\n", "\n", "-", "//"};
  std::mt19937 random(4);
  int read = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (auto length = random() % 24; length > 0; --length)
      text += words.at(random() % words.size());
    pipeline::write_file(folder.path() / "file.xyz", text);
    try {
      ASSERT_GT(cloud_in(folder.path() / "file.xyz").numel(), 0) << text;
      ++read;
    } catch (const std::invalid_argument& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("file.xyz"));
    }
  }
  EXPECT_GT(read, 100);
}

}  // namespace
}  // namespace dgprobe
