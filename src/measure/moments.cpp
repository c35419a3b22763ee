#include "measure/moments.hpp"

#include <cmath>

#include "base/codec/values.hpp"
#include "base/error.hpp"
#include "measure/for_each_value.hpp"

namespace cubit {
namespace {

struct Moment {
  std::int64_t count = 0;
  double mean = 0;
  double squares = 0;

  void merge(const Moment& other) {
    if (count == 0) {
      *this = other;
    } else if (other.count > 0) {
      const double distance = other.mean - mean;
      const double shift =
          distance * (static_cast<double>(other.count) / static_cast<double>(count + other.count));
      squares += other.squares + distance * shift * static_cast<double>(count);
      mean += shift;
      count += other.count;
    }
  }
};

class Moments final : public States {
 public:
  static std::span<const Moment> of(const States& states) {
    return static_cast<const Moments&>(states).moments_;
  }

  std::unique_ptr<States> make_empty() const override { return make_moments(); }
  std::size_t bytes() const override { return moments_.bytes(); }
  void resize(std::size_t groups) override { moments_.resize(groups, {}); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    for_each_value(*input, rows, [&, values = input->values<double>()](std::size_t i, std::size_t row) {
      moments_[groups[i]].merge({1, values[row], 0});
    });
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    rows.for_each(
        [&, more = of(from)](std::size_t i, std::size_t row) { moments_[groups[i]].merge(more[row]); });
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    Moment run;
    for (const Moment& more : of(from).subspan(first, count)) {
      run.merge(more);
    }
    moments_[group].merge(run);
  }

  void append(const States& from, Rows rows) override {
    gather(of(from).data(), rows, moments_.extend(rows.size()));
  }

  void repeat(RowCounts times) override {
    for (std::size_t i = 0; i < moments_.size(); ++i) {
      moments_[i].count *= times[i];
      moments_[i].squares *= static_cast<double>(times[i]);
    }
  }

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    const std::size_t count = row_counts.size();
    Block<std::int64_t> nulls;
    Block<double> means;
    Block<double> squares;
    for (std::size_t i = 0; i < count; ++i) {
      nulls[i] = row_counts[i] - moments_[first + i].count;
      means[i] = moments_[first + i].mean;
      squares[i] = moments_[first + i].squares;
    }
    pack_integers(std::span<const std::int64_t>(nulls.data(), count), out);
    pack_values(std::span<const double>(means.data(), count), Order::kAny, out);
    pack_values(std::span<const double>(squares.data(), count), Order::kAny, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* row_counts) override {
    Block<std::int64_t> nulls;
    Block<double> means;
    Block<double> squares;
    unpack_integers(in, count, nulls.data());
    unpack_values(in, Order::kAny, std::span(means.data(), count));
    unpack_values(in, Order::kAny, std::span(squares.data(), count));
    moments_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      ByteReader::expect(nulls[i] >= 0 && nulls[i] <= row_counts[i]);
      moments_[i] = {row_counts[i] - nulls[i], means[i], squares[i]};
    }
  }

  Column finish(Type /*type*/) const override { return spread_of(*this, Spread::kVariance); }

 private:
  Buffer<Moment> moments_;
};

}  // namespace

std::unique_ptr<States> make_moments() { return std::make_unique<Moments>(); }

Column spread_of(const States& moments, Spread spread) {
  const std::span<const Moment> all = Moments::of(moments);
  const bool of_sample = spread == Spread::kSampleVariance || spread == Spread::kSampleDeviation;
  const bool squared = spread == Spread::kVariance || spread == Spread::kSampleVariance;
  Column column({TypeId::kDouble}, all.size());
  for (std::size_t group = 0; group < all.size(); ++group) {
    const auto degrees = static_cast<double>(all[group].count - (of_sample ? 1 : 0));
    if (degrees <= 0) {
      column.set_null(group);
      continue;
    }
    const double variance = all[group].squares / degrees;
    double& result = column.values<double>()[group];
    result = squared ? variance : std::sqrt(variance);
    if (spread == Spread::kErrorOfMean) {
      result = std::isfinite(all[group].mean) ? result / std::sqrt(degrees) : all[group].mean;
    }
    if (!std::isfinite(result)) {
      throw UserError(ErrorCode::kOverflow,
                      "A variance is out of range. Filter out the values that are not finite.");
    }
  }
  return column;
}

}  // namespace cubit
