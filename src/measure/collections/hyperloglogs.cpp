#include "measure/collections/hyperloglogs.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "base/hash.hpp"
#include "measure/collections/integer_sets.hpp"
#include "measure/for_each_value.hpp"
#include "measure/tuples.hpp"

namespace cubit {
namespace {

/// An entry of a list is the top bits of a hash, then the rank of its other bits: their leading zeros plus
/// one.
constexpr unsigned kRankBits = 6;
constexpr unsigned kListedBits = 32 - kRankBits;

template <class T>
std::uint64_t hash_of(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return hash_text(value);
  } else {
    if constexpr (std::is_same_v<T, double>) {
      value = canonical(value);
    }
    return hash_bytes(std::as_bytes(std::span(&value, 1)));
  }
}

std::uint32_t entry_of(std::uint64_t hash) {
  const std::uint64_t rest = hash << kListedBits | std::uint64_t{1} << (kListedBits - 1);
  return (hash >> (64 - kListedBits) << kRankBits) | (std::countl_zero(rest) + 1);
}

// The estimator, with these two series, is from Otmar Ertl, "New cardinality estimation algorithms for
// HyperLogLog sketches" (2017). It needs no table of biases, and only the number of registers of each rank.
double sigma(double x) {
  double sum = x;
  for (double weight = 1, before = -1; sum != before; weight *= 2) {
    x *= x;
    before = std::exchange(sum, sum + x * weight);
  }
  return sum;
}

double tau(double x) {
  double sum = 1 - x;
  for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
    x = std::sqrt(x);
    before = std::exchange(sum, sum - (1 - x) * (1 - x) * weight);
  }
  return sum / 3;
}

std::int64_t estimate(std::span<const std::byte> registers, unsigned precision) {
  // Neighbours count in different tables, so that equal ranks do not wait for each other.
  constexpr std::size_t kTables = 4;
  constexpr std::size_t kRanks = 1 << kRankBits;
  std::array<std::array<std::uint32_t, kRanks>, kTables> tables{};
  for (std::size_t i = 0; i < registers.size(); i += kTables) {
    for (std::size_t table = 0; table < kTables; ++table) {
      ++tables[table][static_cast<std::size_t>(registers[i + table]) % kRanks];
    }
  }
  const auto with_rank = [&](unsigned rank) -> double {
    return tables[0][rank] + tables[1][rank] + tables[2][rank] + tables[3][rank];
  };
  const auto count = static_cast<double>(registers.size());
  const unsigned top_rank = 65 - precision;
  double sum = count * tau(1 - with_rank(top_rank) / count);
  for (unsigned rank = top_rank - 1; rank > 0; --rank) {
    sum = (sum + with_rank(rank)) / 2;
  }
  sum += count * sigma(with_rank(0) / count);
  return std::llround(count * count / (2 * std::numbers::ln2) / sum);
}

class HyperLogLogs final : public IntegerSets {
 public:
  explicit HyperLogLogs(unsigned precision)
      : IntegerSets((std::size_t{1} << precision) / sizeof(std::uint32_t)), precision_(precision) {}

  std::unique_ptr<States> make_empty() const override { return make_hyperloglogs(precision_); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    with_layout(input->type().layout(), [&]<class T>() {
      for_each_value(*input, rows, [&, values = input->values<T>()](std::size_t i, std::size_t row) {
        note(groups[i], entry_of(hash_of(values[row])));
      });
    });
    settle_if_due();
  }

  Column finish(Type type) const override {
    settle();
    Column counts(type, size());
    for (std::size_t group = 0; group < size(); ++group) {
      counts.values<std::int64_t>()[group] =
          packed(group) != nullptr ? estimate(packed(group)->bytes, precision_) : std::ssize(items(group));
    }
    return counts;
  }

 private:
  Packed unite(std::span<std::uint32_t> entries, std::span<const Packed> parts) const override {
    auto registers = std::make_shared<Buffer<std::uint8_t>>(std::size_t{1} << precision_, 0);
    for (const Packed& part : parts) {
      simd::kernels().raise(reinterpret_cast<const std::uint8_t*>(part.bytes.data()), registers->size(),
                            registers->data());
    }
    for (std::uint8_t* ranks = registers->data(); const std::uint32_t entry : entries) {
      const std::uint32_t after_index = entry >> kRankBits << (kRankBits + precision_);
      const std::uint8_t rank = after_index != 0 ? std::countl_zero(after_index) + 1
                                                 : kListedBits - precision_ + entry % (1U << kRankBits);
      std::uint8_t& kept = ranks[entry >> (32 - precision_)];
      kept = std::max(kept, rank);
    }
    return {registers, std::as_bytes(std::span(*registers))};
  }

  bool is_whole(std::span<const std::byte> packed) const override {
    return packed.size() == std::size_t{1} << precision_;
  }

  unsigned precision_;
};

}  // namespace

std::unique_ptr<States> make_hyperloglogs(unsigned precision) {
  ByteReader::expect(precision >= kMinPrecision && precision <= kMaxPrecision);
  return std::make_unique<HyperLogLogs>(precision);
}

}  // namespace cubit
