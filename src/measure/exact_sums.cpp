#include <functional>

#include "base/codec/values.hpp"
#include "base/error.hpp"
#include "base/prefetch.hpp"
#include "measure/sums.hpp"

namespace cubit {
namespace {

[[noreturn]] void overflow() {
  throw UserError(
      ErrorCode::kOverflow,
      "A sum does not fit 128 bits. Cast its argument to DOUBLE, or to a decimal of smaller scale.");
}

void add_checked(Int128& sum, Int128 value) {
  if (__builtin_add_overflow(sum, value, &sum)) {
    overflow();
  }
}

bool fits_narrow(Int128 value) { return value == static_cast<std::int64_t>(value); }

class ExactSums final : public States {
 public:
  std::unique_ptr<States> make_empty() const override { return make_exact_sums(); }
  std::size_t bytes() const override { return narrow_.bytes() + wide_.bytes(); }

  void resize(std::size_t groups) override { is_wide_ ? wide_.resize(groups, 0) : narrow_.resize(groups, 0); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    prefetch_if_mostly_touched(narrow_, rows.size());
    if (input->type().layout() == Layout::kInt64) {
      accumulate(input->values<std::int64_t>().data(), rows, groups);
    } else {
      accumulate(input->values<Int128>().data(), rows, groups);
    }
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    static_cast<const ExactSums&>(from).visit(
        [&](const auto& sums) { accumulate(sums.data(), rows, groups); });
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    const auto& other = static_cast<const ExactSums&>(from);
    Int128 total = 0;
    if (other.is_wide_) {
      std::for_each_n(other.wide_.data() + first, count, [&](Int128 sum) { add_checked(total, sum); });
    } else {
      total = simd::kernels().sum(other.narrow_.data() + first, count);
    }
    accumulate(&total, Rows::range(0, 1), &group);
  }

  void append(const States& from, Rows rows) override {
    const auto& other = static_cast<const ExactSums&>(from);
    if (is_wide_ || other.is_wide_) {
      widen();
      other.visit([&](const auto& sums) { gather(sums.data(), rows, wide_.extend(rows.size())); });
    } else {
      gather(other.narrow_.data(), rows, narrow_.extend(rows.size()));
    }
  }

  void repeat(RowCounts times) override {
    widen();
    for (std::size_t i = 0; i < wide_.size(); ++i) {
      if (__builtin_mul_overflow(wide_[i], times[i], &wide_[i])) {
        overflow();
      }
    }
  }

  // A sum is near its row count times the block's mean, so only the difference from that is stored.
  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    const std::size_t count = row_counts.size();
    Block<std::int64_t> residuals;
    if (is_wide_ && !std::all_of(wide_.data() + first, wide_.data() + first + count, fits_narrow)) {
      out.number(kStoredWide);
      pack_values(std::span(wide_.data() + first, count), Order::kAny, out);
      return;
    }
    visit([&](const auto& sums) { std::copy_n(sums.data() + first, count, residuals.data()); });
    const Int128 rows = std::max<Int128>(simd::kernels().sum(row_counts.data(), count), 1);
    const auto mean = static_cast<std::int64_t>(simd::kernels().sum(residuals.data(), count) / rows);
    const auto negated = static_cast<std::int64_t>(-static_cast<std::uint64_t>(mean));
    simd::kernels().add_multiple(row_counts.data(), count, negated, residuals.data());
    out.number(kStoredNarrow);
    out.signed_number(mean);
    pack_integers(std::span<const std::int64_t>(residuals.data(), count), out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* row_counts) override {
    narrow_.clear();
    wide_.clear();
    is_wide_ = in.number_up_to(kStoredWide) == kStoredWide;
    if (is_wide_) {
      unpack_values(in, Order::kAny, std::span(wide_.extend(count), count));
    } else {
      const std::int64_t mean = in.signed_number();
      unpack_integers(in, count, narrow_.extend(count));
      simd::kernels().add_multiple(row_counts, count, mean, narrow_.data());
    }
  }

  Column finish(Type type) const override {
    ensure(type.layout() == Layout::kInt128, "an exact sum is finished as 128 bits");
    Column column(type, is_wide_ ? wide_.size() : narrow_.size());
    visit([&](const auto& sums) { std::ranges::copy(sums, column.values<Int128>().begin()); });
    return column;
  }

 private:
  static constexpr std::uint64_t kStoredNarrow = 0;
  static constexpr std::uint64_t kStoredWide = 1;

  template <class Visit>
  void visit(Visit&& visit) const {
    is_wide_ ? visit(wide_) : visit(narrow_);
  }

  void widen() {
    if (!is_wide_) {
      std::ranges::copy(narrow_, wide_.extend(narrow_.size()));
      narrow_ = {};
      is_wide_ = true;
    }
  }

  /// Adds until a sum would overflow 64 bits, and returns how many rows it added.
  template <class T, class RowAt>
  std::size_t accumulate_narrow(const T* values, std::size_t count, const std::uint32_t* groups,
                                RowAt row_at) {
    std::int64_t* sums = narrow_.data();
    for (std::size_t i = 0; i < count; ++i) {
      std::int64_t sum = 0;
      if (__builtin_add_overflow(sums[groups[i]], values[row_at(i)], &sum)) [[unlikely]] {
        return i;
      }
      sums[groups[i]] = sum;
    }
    return count;
  }

  template <class T>
  void accumulate(const T* values, Rows rows, const std::uint32_t* groups) {
    std::size_t done = 0;
    if (!is_wide_ && rows.size() > 0) {
      done = rows.is_range()
                 ? accumulate_narrow(values + rows[0], rows.size(), groups, std::identity())
                 : accumulate_narrow(values, rows.size(), groups, [=](std::size_t i) { return rows[i]; });
    }
    if (done < rows.size()) {
      widen();
      rows.slice(done, rows.size() - done).for_each([&](std::size_t i, std::size_t row) {
        add_checked(wide_[groups[done + i]], values[row]);
      });
    }
  }

  bool is_wide_ = false;
  Buffer<std::int64_t> narrow_;
  Buffer<Int128> wide_;
};

}  // namespace

std::unique_ptr<States> make_exact_sums() { return std::make_unique<ExactSums>(); }

}  // namespace cubit
