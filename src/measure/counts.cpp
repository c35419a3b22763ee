#include "measure/counts.hpp"

#include "base/codec/integers.hpp"
#include "base/prefetch.hpp"

namespace cubit {

std::int64_t* Counts::writable() {
  counts_.resize(groups_, 0);
  return counts_.data();
}

void Counts::resize(std::size_t groups) {
  groups_ = groups;
  if (of_ == Of::kRows || !counts_.empty()) {
    writable();
  }
}

void Counts::add(const Column* input, Rows rows, const std::uint32_t* groups) {
  if (of_ == Of::kRows) {
    prefetch_if_mostly_touched(counts_, rows.size());
    rows.for_each([=, counts = writable()](std::size_t i, std::size_t /*row*/) { ++counts[groups[i]]; });
  } else if (const std::uint8_t* nulls = input->nulls()) {
    rows.for_each(
        [=, counts = writable()](std::size_t i, std::size_t row) { counts[groups[i]] += nulls[row]; });
  }
}

void Counts::merge(const States& from, Rows rows, const std::uint32_t* groups) {
  if (const auto more = counts_of(from); !more.empty()) {
    rows.for_each(
        [=, counts = writable()](std::size_t i, std::size_t row) { counts[groups[i]] += more[row]; });
  }
}

void Counts::merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) {
  if (const auto more = counts_of(from); !more.empty()) {
    writable()[group] += static_cast<std::int64_t>(simd::kernels().sum(more.data() + first, count));
  }
}

void Counts::append(const States& from, Rows rows) {
  const auto more = counts_of(from);
  if (more.empty()) {
    resize(groups_ + rows.size());
    return;
  }
  writable();
  groups_ += rows.size();
  gather(more.data(), rows, counts_.extend(rows.size()));
}

void Counts::repeat(RowCounts times) {
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    counts_[i] *= times[i];
  }
}

void Counts::store(std::size_t first, RowCounts row_counts, ByteWriter& out) const {
  if (!counts_.empty() && simd::kernels().sum(counts_.data() + first, row_counts.size()) != 0) {
    pack_integers(values().subspan(first, row_counts.size()), out);
  }
}

void Counts::load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) {
  groups_ = count;
  counts_.clear();
  if (of_ == Of::kRows || !in.at_end()) {
    unpack_integers(in, groups_, counts_.extend(groups_));
  }
}

Column Counts::finish(Type type) const {
  Column column(type, groups_);
  const std::span<std::int64_t> counts = column.values<std::int64_t>();
  std::fill(std::ranges::copy(counts_, counts.begin()).out, counts.end(), 0);
  return column;
}

}  // namespace cubit
