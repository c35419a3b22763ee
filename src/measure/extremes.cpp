#include "measure/extremes.hpp"

#include <limits>
#include <string_view>

#include "base/codec/values.hpp"

namespace cubit {
namespace {

template <bool kMax, class T>
bool beats(const T& challenger, const T& holder) {
  return kMax ? sql_less(holder, challenger) : sql_less(challenger, holder);
}

/// A group without values holds the value that any other beats or equals.
template <bool kMax, class T>
class NumberExtremes final : public States {
 public:
  std::unique_ptr<States> make_empty() const override { return std::make_unique<NumberExtremes>(); }
  std::size_t bytes() const override { return best_.bytes(); }
  void resize(std::size_t groups) override { best_.resize(groups, worst()); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    const T* values = input->values<T>().data();
    rows.for_each([=, this, nulls = input->nulls()](std::size_t i, std::size_t row) {
      offer(best_[groups[i]], nulls != nullptr && nulls[row] != 0 ? worst() : values[row]);
    });
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    const T* values = best_of(from);
    rows.for_each(
        [=, best = best_.data()](std::size_t i, std::size_t row) { offer(best[groups[i]], values[row]); });
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    T best = best_[group];
    if constexpr (std::is_same_v<T, std::int64_t>) {
      const auto [min, max] = simd::kernels().extent_i64(best_of(from) + first, count);
      offer(best, kMax ? max : min);
    } else {
      std::for_each_n(best_of(from) + first, count, [&](T value) { offer(best, value); });
    }
    best_[group] = best;
  }

  void append(const States& from, Rows rows) override {
    gather(best_of(from), rows, best_.extend(rows.size()));
  }
  void repeat(RowCounts /*times*/) override {}

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    pack_values(std::span(best_.data() + first, row_counts.size()), Order::kAny, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    best_.resize(count);
    unpack_values(in, Order::kAny, std::span<T>(best_));
  }

  Column finish(Type type) const override {
    Column column(type, best_.size());
    if (std::is_same_v<T, std::int64_t> && type.layout() == Layout::kInt128) {
      std::ranges::copy(best_, column.values<Int128>().begin());
    } else {
      std::ranges::copy(best_, column.values<T>().begin());
    }
    return column;
  }

 private:
  static constexpr T worst() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return kMax ? -Limits::infinity() : Limits::quiet_NaN();
    } else {
      return kMax ? Limits::min() : Limits::max();
    }
  }

  static void offer(T& best, T value) { best = beats<kMax>(value, best) ? value : best; }
  static const T* best_of(const States& states) {
    return static_cast<const NumberExtremes&>(states).best_.data();
  }

  Buffer<T> best_;
};

/// The texts lie in a column, whose NULLs are the groups without one. Those that were beaten stay in its
/// memory until they outweigh the others.
template <bool kMax>
class StringExtremes final : public States {
 public:
  std::unique_ptr<States> make_empty() const override { return std::make_unique<StringExtremes>(); }
  std::size_t bytes() const override { return best_.bytes(); }

  void resize(std::size_t groups) override {
    const std::size_t known = std::min(groups, best_.size());
    best_.resize(groups);
    std::ranges::fill(best_.values<std::string_view>().subspan(known), std::string_view());
    std::ranges::fill(best_.mutable_nulls().subspan(known), 1);
  }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    offer(*input, rows, [=](std::size_t i) { return groups[i]; });
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    add(&best_of(from), rows, groups);
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    offer(best_of(from), Rows::range(first, count), [=](std::size_t /*i*/) { return group; });
  }

  void append(const States& from, Rows rows) override { best_.append(best_of(from), rows); }
  void repeat(RowCounts /*times*/) override {}

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    Block<std::uint32_t> present;
    for (std::size_t i = 0; i < row_counts.size(); ++i) {
      present[i] = best_.is_null(first + i) ? 0 : 1;
    }
    pack_integers(std::span<const std::uint32_t>(present.data(), row_counts.size()), out);
    pack_values(best_.values<std::string_view>().subspan(first, row_counts.size()), Order::kAny, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    Block<std::uint32_t> present;
    best_ = Column(best_.type(), count);
    unpack_integers(in, count, present.data());
    unpack_values(in, Order::kAny, best_);
    for (std::size_t i = 0; i < count; ++i) {
      if (present[i] == 0) {
        best_.set_null(i);
      }
    }
  }

  Column finish(Type type) const override {
    Column column(type);
    column.append(best_, Rows::range(0, best_.size()));
    return column;
  }

 private:
  static const Column& best_of(const States& states) {
    return static_cast<const StringExtremes&>(states).best_;
  }

  template <class GroupAt>
  void offer(const Column& texts, Rows rows, GroupAt group_at) {
    const std::span<std::string_view> best = best_.values<std::string_view>();
    const std::span<std::uint8_t> empty = best_.mutable_nulls();
    rows.for_each([&](std::size_t i, std::size_t row) {
      const std::uint32_t group = group_at(i);
      const std::string_view text = texts.values<std::string_view>()[row];
      if (!texts.is_null(row) && (empty[group] != 0 || beats<kMax>(text, best[group]))) {
        beaten_bytes_ += best[group].size();
        best[group] = best_.hold(text);
        empty[group] = 0;
      }
    });
    if (beaten_bytes_ > best.size_bytes() && beaten_bytes_ > best_.bytes() / 3) {
      best_ = best_.take(Rows::range(0, best_.size()));
      beaten_bytes_ = 0;
    }
  }

  Column best_{Type{TypeId::kBlob}};
  std::size_t beaten_bytes_ = 0;
};

template <bool kMax>
std::unique_ptr<States> make_extremes(Type input) {
  return with_layout(input.layout(), []<class T>() -> std::unique_ptr<States> {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return std::make_unique<StringExtremes<kMax>>();
    } else {
      return std::make_unique<NumberExtremes<kMax, T>>();
    }
  });
}

}  // namespace

std::unique_ptr<States> make_minimums(Type input) { return make_extremes<false>(input); }

std::unique_ptr<States> make_maximums(Type input) { return make_extremes<true>(input); }

}  // namespace cubit
