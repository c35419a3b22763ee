#include "build/bin_sorter.hpp"

#include <algorithm>

#include "build/encode/translator.hpp"
#include "cells/ranking.hpp"

namespace cubit::build {

void append_scanned(const sql::ScanColumn& column, Rows rows, Column& values) {
  Block<std::uint32_t> entries;
  if (column.indexes != nullptr) {
    gather(column.indexes, rows, entries.data());
    rows = Rows::list({entries.data(), rows.size()});
  }
  values.append(*column.values, rows);
}

/// A batch that lies in one bin, as most do if the rows are in order, is passed on as it is. Other rows
/// gather by bin until they make a batch, which with many bins is smaller, to bound the memory.
class BinSorter::Dealer final : public sql::ScanConsumer {
 public:
  explicit Dealer(const BinSorter& sorter)
      : sorter_(sorter),
        bins_(sorter.bounds_.size()),
        batch_rows_(std::clamp<std::size_t>(kGatheredRows / bins_.size(), 16, sql::kScanBatchRows)) {}

  void consume(std::span<const sql::ScanColumn> columns, std::size_t rows) override {
    const sql::ScanColumn& key = columns.back();
    columns = columns.first(columns.size() - 1);
    dictionaries_.resize(columns.size());
    for (std::size_t index = 0; index < columns.size(); ++index) {
      dictionaries_[index] += columns[index].new_dictionary ? 1 : 0;
    }
    Block<std::uint32_t> bin_of;
    translator_.run(key, rows, bin_of.data(), std::bind_front(&Dealer::find_bins, this));
    if (const auto [first, last] = simd::kernels().extent_u32(bin_of.data(), rows); first == last) {
      pass_on(first, columns, rows);
      return;
    }
    const Buffer<std::uint32_t> order = order_by_bucket({bin_of.data(), rows}, bins_.size(), starts_);
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
      gather_rows(bin, columns, Rows::list(order).slice(starts_[bin], starts_[bin + 1] - starts_[bin]));
    }
  }

  void finish() override {
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
      pass_on_gathered(bin);
      if (const auto consumer = std::move(bins_[bin].consumer)) {
        consumer->finish();
      }
    }
  }

 private:
  static constexpr std::size_t kGatheredRows = 1 << 17;

  struct Bin {
    std::unique_ptr<sql::ScanConsumer> consumer;
    std::vector<std::size_t> dictionaries;  ///< The number of the last that it got, for each column.
    std::vector<Column> gathered;
    std::size_t gathered_rows = 0;
  };

  /// Without branches, as the keys may be in no order.
  std::uint32_t find_bin(std::int64_t key) const {
    const BinBounds& bounds = sorter_.bounds_;
    const std::int64_t* first = bounds.data();
    for (std::size_t count = bounds.size(); count > 1; count -= count / 2) {
      first += first[count / 2] <= key ? count / 2 : 0;
    }
    return key >= bounds.back() ? 0 : first - bounds.data() + (*first <= key ? 1 : 0);
  }

  void find_bins(const Column& keys, Rows rows, std::uint32_t* bins) const {
    const std::int64_t* values = keys.values<std::int64_t>().data();
    if (rows.is_range() && keys.nulls() == nullptr) {
      const auto [min, max] = simd::kernels().extent_i64(values + rows[0], rows.size());
      if (max < sorter_.bounds_.back() && find_bin(min) == find_bin(max)) {
        simd::kernels().fill(bins, rows.size(), find_bin(min));
        return;
      }
    }
    rows.for_each(
        [&](std::size_t i, std::size_t row) { bins[i] = keys.is_null(row) ? 0 : find_bin(values[row]); });
  }

  sql::ScanConsumer& consumer_of(std::size_t bin) {
    if (!bins_[bin].consumer) {
      bins_[bin].consumer = sorter_.make_(bin);
    }
    return *bins_[bin].consumer;
  }

  void pass_on(std::size_t bin, std::span<const sql::ScanColumn> columns, std::size_t rows) {
    std::vector<std::size_t>& known = bins_[bin].dictionaries;
    known.resize(columns.size());
    passed_.assign(columns.begin(), columns.end());
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (columns[index].indexes != nullptr) {
        passed_[index].new_dictionary =
            std::exchange(known[index], dictionaries_[index]) != dictionaries_[index];
      }
    }
    consumer_of(bin).consume(passed_, rows);
  }

  void gather_rows(std::size_t index, std::span<const sql::ScanColumn> columns, Rows rows) {
    for (Bin& bin = bins_[index]; rows.size() > 0;) {
      const std::size_t count = std::min(rows.size(), batch_rows_ - bin.gathered_rows);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (column == bin.gathered.size()) {
          bin.gathered.emplace_back(columns[column].values->type());
        }
        append_scanned(columns[column], rows.slice(0, count), bin.gathered[column]);
      }
      rows = rows.slice(count, rows.size() - count);
      if ((bin.gathered_rows += count) == batch_rows_) {
        pass_on_gathered(index);
      }
    }
  }

  void pass_on_gathered(std::size_t index) {
    if (Bin& bin = bins_[index]; bin.gathered_rows > 0) {
      passed_.clear();
      for (const Column& column : bin.gathered) {
        passed_.push_back({&column});
      }
      consumer_of(index).consume(passed_, std::exchange(bin.gathered_rows, 0));
      std::ranges::for_each(bin.gathered, &Column::clear);
    }
  }

  const BinSorter& sorter_;
  std::vector<Bin> bins_;
  std::size_t batch_rows_;
  Translator translator_;
  std::vector<std::size_t> dictionaries_;  ///< How many each column has had.
  std::vector<std::uint32_t> starts_;
  std::vector<sql::ScanColumn> passed_;
};

std::unique_ptr<sql::ScanConsumer> BinSorter::make_consumer() { return std::make_unique<Dealer>(*this); }

}  // namespace cubit::build
