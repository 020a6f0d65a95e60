#include "stages/lib/network/layers/attention.hpp"

#include <cmath>

#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/kernels/row_sweeps.hpp"
#include "stages/lib/network/kernels/rows.hpp"
#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

/// The scores of one tile. On the CPU they stay in a core's cache.
constexpr int64_t kCpuTile = 1 << 16;
constexpr int64_t kGpuTile = 1 << 26;
/// With fewer queries, reading K and V would cost more than the products.
constexpr int64_t kFewestQueries = 64;

/// Q and K are saved already multiplied by the scale. There are weights only if they are small.
enum Saved : std::uint8_t { kScaledQ, kScaledK, kK, kV, kMask, kWeights };

/// Some queries, of one head of one item or else of all.
struct Tile {
  static constexpr int64_t kAll = -1;

  [[nodiscard]] Tensor keys(const Tensor& x) const {
    if (head == kAll) return x;
    return x.select(0, item % x.size(0)).select(0, head % x.size(1));
  }
  [[nodiscard]] Tensor queries(const Tensor& x) const {
    return x.size(-2) == 1 ? keys(x) : keys(x).slice(-2, first, end);
  }

  int64_t item = kAll;
  int64_t head = kAll;
  int64_t first = 0;
  int64_t end = 0;
};

Tensor weights_of(const Tile& tile, const Tensors& saved) {
  Tensor scores = product(tile.queries(saved[kScaledQ]), tile.keys(saved[kK]).mT());
  if (saved[kMask].defined()) scores += tile.queries(saved[kMask]);
  if (tile.head == Tile::kAll)
    return saved[kMask].defined() ? at::_safe_softmax(scores, -1) : at::softmax(scores, -1);
  const Rows rows(scores);
  for (int64_t i = 0, n = scores.size(1); i < scores.size(0); ++i) sweeps::softmax(rows[i], n);
  return scores;
}

/// The Jacobian of softmax, diag(p) − ppᵀ, is symmetric, so both derivatives apply it, in place.
Tensor through_softmax(const Tensor& change, const Tensor& p) {
  if (p.dim() > 2) {
    change.mul_(p);
    return change.addcmul_(p, change.sum(-1, /*keepdim=*/true), -1);
  }
  const Rows weights(p);
  const Rows rows(change);
  for (int64_t i = 0, n = p.size(1); i < p.size(0); ++i)
    sweeps::through_softmax(weights[i], rows[i], n);
  return change;
}

/// Gives `work` each tile of a batch of `items`, with its weights. The tiles of one head of one
/// point come in turn, and several vectors at one point share their weights.
template <class Work>
void each_tile(const Tensors& saved, int64_t items, const Work& work) {
  const int64_t points = saved[kScaledQ].size(0);
  const int64_t heads = saved[kScaledQ].size(1);
  const int64_t queries = saved[kScaledQ].size(2);
  const int64_t keys = saved[kK].size(2);
  if (saved[kWeights].defined()) {
    work(Tile{.end = queries}, saved[kWeights]);
    return;
  }
  if (!is_plain_cpu_float(saved[kScaledQ])) {
    const int64_t step = std::max(kFewestQueries, kGpuTile / (items * heads * keys));
    for (Tile tile{.end = step}; tile.first < queries;
         tile.first = std::exchange(tile.end, tile.end + step))
      work(tile, weights_of(tile, saved));
    return;
  }
  const int64_t step = std::max(kFewestQueries, kCpuTile / keys);
  std::vector<double> counts(static_cast<size_t>(points * heads));
  in_parallel(points * heads, [&](int64_t i) {
    const double before = operations();
    for (int64_t first = 0; first < queries; first += step) {
      Tile tile{.item = i / heads, .head = i % heads, .first = first, .end = first + step};
      const Tensor p = weights_of(tile, saved);
      for (; tile.item < items; tile.item += points) work(tile, p);
    }
    counts[i] = std::exchange(operations(), before) - before;
  });
  for (const double count : counts) operations() += count;
}

/// In the shape of `like`, but for the batch and the channels of a head. Its heads join without a
/// copy.
Tensor room_for(const Tensor& like, int64_t items, int64_t channels) {
  return at::empty({items, like.size(2), like.size(1), channels}, like.options()).transpose(1, 2);
}

Tensor join_heads(const Tensor& x, const Tensor& like) {
  std::vector<int64_t> shape = like.sizes().vec();
  shape.back() = -1;
  if (c10::multiply_integers(shape.begin() + 1, shape.end() - 1) != x.size(2))
    shape = {x.size(0), x.size(2), -1};
  return x.transpose(1, 2).reshape(shape);
}

}  // namespace

Tensor Attention::split_heads(const Tensor& x) const {
  return x.reshape({x.size(0), -1, options_.heads, x.size(-1) / options_.heads})
      .transpose(1, 2)
      .contiguous();
}

Tensor Attention::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor k = split_heads(inputs[1]);
  const double scale =
      options_.scale != 0 ? options_.scale : 1 / std::sqrt(static_cast<double>(k.size(-1)));
  const Tensor q = split_heads(inputs[0]) * scale;
  Tensors state{q,
                saved != nullptr ? k * scale : Tensor(),
                k.mT().contiguous().mT(),
                split_heads(inputs[2]),
                inputs.size() > 3 ? inputs[3] : Tensor(),
                {}};
  if (q.size(1) * q.size(2) * k.size(2) <= kCpuTile)
    state[kWeights] = weights_of({.end = q.size(2)}, state);
  const Tensor y = room_for(q, q.size(0), state[kV].size(-1));
  each_tile(state, q.size(0), [&](const Tile& tile, const Tensor& p) {
    tile.queries(y).copy_(product(p, tile.keys(state[kV])));
  });
  if (saved != nullptr) *saved = state;
  return join_heads(y, inputs[0]);
}

Tensor Attention::tangent(const Tensors& tangents, const Tensors& saved) const {
  Tensors change;
  for (const Tensor& tangent : tangents) change.push_back(split_heads(tangent));
  const Tensor y = room_for(change[0], change[0].size(0), saved[kV].size(-1));
  // dQ·Kᵀ + Q·dKᵀ is one product, so the scores are written once.
  const auto beside = [&](const Tensor& a, const Tensor& b) {
    return options_.constant_keys ? a : at::cat(at::broadcast_tensors({a, b}), -1);
  };
  const Tensor left = beside(change[0], saved[kScaledQ]);
  const Tensor right =
      beside(saved[kScaledK], options_.constant_keys ? Tensor() : change[1]).mT().contiguous();
  each_tile(saved, y.size(0), [&](const Tile& tile, const Tensor& p) {
    const Tensor scores = product(tile.queries(left), tile.keys(right));
    Tensor result = product(through_softmax(scores, p), tile.keys(saved[kV]));
    if (!options_.constant_keys) result += product(p, tile.keys(change[2]));
    tile.queries(y).copy_(result);
  });
  return join_heads(y, tangents[0]);
}

Tensors Attention::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  const Tensor u = split_heads(cotangent);
  Tensors parts{room_for(u, u.size(0), saved[kK].size(-1))};
  for (const Saved input : {kK, kV}) {
    // Transposed, which suits the products that add to them.
    const Tensor& like = saved[input];
    if (!options_.constant_keys)
      parts.push_back(
          at::zeros({u.size(0), like.size(1), like.size(3), like.size(2)}, u.options()).mT());
  }
  each_tile(saved, u.size(0), [&](const Tile& tile, const Tensor& p) {
    const Tensor rows = tile.queries(u);
    const Tensor scores = through_softmax(product(rows, tile.keys(saved[kV]).mT()), p);
    tile.queries(parts[0]).copy_(product(scores, tile.keys(saved[kScaledK])));
    if (options_.constant_keys) return;
    tile.keys(parts[1]).mT().add_(product(tile.queries(saved[kScaledQ]).mT(), scores));
    tile.keys(parts[2]).mT().add_(product(rows.mT(), p));
  });
  for (Tensor& part : parts) part = join_heads(part, cotangent);
  return parts;
}

}  // namespace dgprobe
