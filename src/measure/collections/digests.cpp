#include "measure/collections/digests.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/codec/values.hpp"
#include "base/order_word.hpp"
#include "measure/collections/collections.hpp"
#include "measure/for_each_value.hpp"

namespace cubit {
namespace {

/// Some neighbouring values. Knowing when they are all equal keeps data with few distinct values exact.
struct Centroid {
  double mean;
  std::uint64_t weight : 63;
  std::uint64_t mixed : 1;
};

double total_weight(std::span<const Centroid> centroids) {
  std::uint64_t total = 0;
  std::ranges::for_each(centroids, [&](const Centroid& each) { total += each.weight; });
  return static_cast<double>(total);
}

/// In a build most centroids are single values, which SIMD sorts.
void sort_by_mean(std::span<Centroid> centroids) {
  constexpr std::size_t kFew = 64;
  const auto singles =
      std::ranges::partition(centroids, [](const Centroid& each) { return each.weight > 1; });
  if (singles.size() < kFew) {
    std::ranges::sort(centroids, {}, &Centroid::mean);
    return;
  }
  Buffer<std::uint64_t> words(singles.size());
  std::ranges::transform(singles, words.begin(), [](const Centroid& each) { return order_word(each.mean); });
  simd::kernels().sort(words.data(), words.size());
  std::ranges::transform(words, singles.begin(),
                         [](std::uint64_t word) { return Centroid{double_of_order_word(word), 1, 0}; });
  std::ranges::sort(centroids.begin(), singles.begin(), {}, &Centroid::mean);
  std::ranges::inplace_merge(centroids, singles.begin(), {}, &Centroid::mean);
}

std::span<Centroid> sort_and_join_equals(std::span<Centroid> centroids) {
  sort_by_mean(centroids);
  std::size_t last = 0;
  for (const Centroid next : centroids.subspan(1)) {
    if (next.mean == centroids[last].mean && next.mixed == 0 && centroids[last].mixed == 0) {
      centroids[last].weight += next.weight;
    } else {
      centroids[++last] = next;
    }
  }
  return centroids.first(last + 1);
}

/// Joins neighbours while they stay below a weight that falls to nothing at both ends, as the arcsine scale
/// has it. So the least and the greatest value stay as they are.
std::size_t compress(std::span<Centroid> centroids, unsigned compression) {
  const double total = total_weight(centroids);
  const double scale = std::pow(std::numbers::pi / compression, 2);
  std::size_t last = 0;
  double before = 0;
  for (const Centroid next : centroids.subspan(1)) {
    Centroid& open = centroids[last];
    const auto joined = static_cast<double>(open.weight + next.weight);
    const double after = before + joined;
    if (joined * joined <= scale * std::min(before * (total - before), after * (total - after))) {
      open = {std::lerp(open.mean, next.mean, static_cast<double>(next.weight) / joined),
              std::uint64_t{open.weight} + next.weight, 1};
    } else {
      before += static_cast<double>(open.weight);
      centroids[++last] = next;
    }
  }
  return last + 1;
}

/// Equal values hold all their ranks; the mean of mixed ones stands at their middle rank.
double quantile_of(std::span<const Centroid> centroids, double fraction) {
  const double wanted = fraction * (total_weight(centroids) - 1);
  double start = 0;
  double known_rank = -1;
  double known_value = centroids.front().mean;
  for (const Centroid& each : centroids) {
    const auto span = static_cast<double>(each.weight - 1);
    const double from = each.mixed != 0 ? start + span / 2 : start;
    const double to = each.mixed != 0 ? from : start + span;
    if (wanted <= to) {
      return std::lerp(known_value, each.mean, std::min((wanted - known_rank) / (from - known_rank), 1.0));
    }
    known_rank = to;
    known_value = each.mean;
    start += span + 1;
  }
  return known_value;
}

class Digests final : public Collections<Centroid> {
 public:
  explicit Digests(unsigned compression) : compression_(compression) {}

  std::unique_ptr<States> make_empty() const override { return make_digests(compression_); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    with_layout(input->type().layout(), [&]<class T>() {
      if constexpr (!std::is_same_v<T, std::string_view>) {
        for_each_value(*input, rows, [&, values = input->values<T>()](std::size_t i, std::size_t row) {
          if (const auto value = static_cast<double>(values[row]); std::isfinite(value)) {
            note(groups[i], {value, 1, 0});
          }
        });
      }
    });
    settle_if_due();
  }

  void repeat(RowCounts times) override {
    for (std::size_t group = 0; group < size(); ++group) {
      for (Centroid& each : mutable_items(group)) {
        each.weight *= times[group];
      }
    }
  }

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    settle();
    Block<std::uint32_t> sizes;
    for (std::size_t cell = 0; cell < row_counts.size(); ++cell) {
      sizes[cell] = items(first + cell).size();
    }
    pack_integers(std::span<const std::uint32_t>(sizes.data(), row_counts.size()), out);
    const std::span<const Centroid> all = items(first, row_counts.size());
    for_each_stretch(all.size(), [&](std::size_t from, std::size_t count) {
      Block<double> means;
      Block<std::int64_t> weights;
      for (std::size_t i = 0; i < count; ++i) {
        means[i] = all[from + i].mean;
        weights[i] =
            static_cast<std::int64_t>(std::uint64_t{all[from + i].weight} << 1 | all[from + i].mixed);
      }
      pack_values(std::span<const double>(means.data(), count), Order::kAny, out);
      pack_integers(std::span<const std::int64_t>(weights.data(), count), out);
    });
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    Block<std::uint32_t> sizes;
    unpack_integers(in, count, sizes.data());
    const std::span<Centroid> all = assign({sizes.data(), count}, in);
    for_each_stretch(all.size(), [&](std::size_t from, std::size_t taken) {
      Block<double> means;
      Block<std::int64_t> weights;
      unpack_values(in, Order::kAny, std::span(means.data(), taken));
      unpack_integers(in, taken, weights.data());
      for (std::size_t i = 0; i < taken; ++i) {
        const auto weight = static_cast<std::uint64_t>(weights[i]);
        ByteReader::expect(std::isfinite(means[i]) && weight >> 1 > 0);
        all[from + i] = {means[i], weight >> 1, weight & 1};
      }
    });
  }

  Column finish(Type type) const override { return quantiles_of(*this, 0.5, type, type); }

 private:
  Reduced reduce(std::span<Centroid> centroids, std::span<const Packed> /*parts*/) const override {
    centroids = sort_and_join_equals(centroids);
    return {centroids.size() > std::size_t{2} * compression_ ? compress(centroids, compression_)
                                                             : centroids.size()};
  }

  unsigned compression_;
};

/// Turning the greatest integers into doubles rounds them up, past their type's range.
template <class T>
T nearest(double value) {
  constexpr T kMax = std::numeric_limits<T>::max();
  constexpr auto kLeast = static_cast<double>(std::numeric_limits<T>::min());
  return value < static_cast<double>(kMax) ? static_cast<T>(std::nearbyint(std::max(value, kLeast))) : kMax;
}

}  // namespace

std::unique_ptr<States> make_digests(unsigned compression) { return std::make_unique<Digests>(compression); }

Column quantiles_of(const States& digests, double fraction, Type input, Type result) {
  const auto& all = static_cast<const Digests&>(digests);
  all.settle();
  const double unit = std::pow(10.0, input.scale);
  Column column(result, all.size());
  for (std::size_t group = 0; group < all.size(); ++group) {
    if (all.items(group).empty()) {
      column.set_null(group);
      continue;
    }
    const double value = quantile_of(all.items(group), fraction);
    if (result.layout() == Layout::kInt64) {
      column.values<std::int64_t>()[group] = nearest<std::int64_t>(value);
    } else if (result.layout() == Layout::kInt128) {
      column.values<Int128>()[group] = nearest<Int128>(value);
    } else {
      column.values<double>()[group] = result.id == TypeId::kFloat ? static_cast<float>(value) : value / unit;
    }
  }
  return column;
}

}  // namespace cubit
