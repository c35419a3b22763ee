#include "measure/extremes.hpp"

#include <limits>
#include <optional>
#include <string>
#include <vector>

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

template <bool kMax>
class StringExtremes final : public States {
 public:
  std::unique_ptr<States> make_empty() const override { return std::make_unique<StringExtremes>(); }
  std::size_t bytes() const override { return best_.capacity() * sizeof(best_[0]) + text_bytes_; }
  void resize(std::size_t groups) override { best_.resize(groups); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    rows.for_each([&](std::size_t i, std::size_t row) {
      if (!input->is_null(row)) {
        offer(groups[i], input->values<std::string_view>()[row]);
      }
    });
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    rows.for_each([&](std::size_t i, std::size_t row) { offer(groups[i], from, row); });
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    Rows::range(first, count).for_each([&](std::size_t /*i*/, std::size_t row) { offer(group, from, row); });
  }

  void append(const States& from, Rows rows) override {
    const std::size_t first = best_.size();
    resize(first + rows.size());
    rows.for_each([&](std::size_t i, std::size_t row) { offer(first + i, from, row); });
  }

  void repeat(RowCounts /*times*/) override {}

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    std::vector<std::uint32_t> present;
    std::vector<std::string_view> texts;
    for (const auto& best : std::span(best_).subspan(first, row_counts.size())) {
      present.push_back(best ? 1 : 0);
      texts.push_back(best ? *best : std::string_view());
    }
    pack_integers(present, out);
    pack_values(texts, Order::kAny, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    Block<std::uint32_t> present;
    Column texts({TypeId::kBlob}, count);
    unpack_integers(in, texts.size(), present.data());
    unpack_values(in, Order::kAny, texts);
    best_.assign(texts.size(), std::nullopt);
    text_bytes_ = 0;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (present[i] != 0) {
        offer(i, texts.values<std::string_view>()[i]);
      }
    }
  }

  Column finish(Type type) const override {
    Column column(type, best_.size());
    std::ranges::transform(best_, column.values<std::string_view>().begin(),
                           [&](const auto& best) { return best ? column.hold(*best) : std::string_view(); });
    return column;
  }

 private:
  void offer(std::size_t group, std::string_view text) {
    std::optional<std::string>& best = best_[group];
    if (!best || beats<kMax, std::string_view>(text, *best)) {
      text_bytes_ += text.size() - (best ? best->size() : 0);
      best = text;
    }
  }

  void offer(std::size_t group, const States& from, std::size_t row) {
    if (const auto& text = static_cast<const StringExtremes&>(from).best_[row]) {
      offer(group, *text);
    }
  }

  std::vector<std::optional<std::string>> best_;
  std::size_t text_bytes_ = 0;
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
