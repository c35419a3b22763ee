#include "query/scan/code_set.hpp"

#include <algorithm>

namespace cubit::query {

namespace {

CodeSet marked_codes(const Buffer<std::uint8_t>& marks) {
  const auto next = [&](std::size_t from, int mark) -> std::uint32_t {
    const void* found = from < marks.size() ? std::memchr(&marks[from], mark, marks.size() - from) : nullptr;
    return found == nullptr ? marks.size() : static_cast<const std::uint8_t*>(found) - marks.data();
  };
  std::vector<CodeRange> ranges;
  for (std::uint32_t first = next(0, 1); first < marks.size(); first = next(ranges.back().end, 1)) {
    ranges.push_back({first, next(first, 0)});
  }
  return CodeSet(std::move(ranges));
}

}  // namespace

CodeSet::CodeSet(std::vector<CodeRange> ranges) : ranges_(std::move(ranges)) {
  if (!std::ranges::is_sorted(ranges_, {}, &CodeRange::first)) {
    std::ranges::sort(ranges_, {}, &CodeRange::first);
  }
  std::size_t kept = 0;
  for (const CodeRange range : ranges_) {
    if (range.first >= range.end) {
      continue;
    }
    if (kept > 0 && range.first <= ranges_[kept - 1].end) {
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, range.end);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
  for (const auto [first, end] : ranges_) {
    size_ += end - first;
  }
}

CodeSet CodeSet::intersect(const CodeSet& other) const {
  std::vector<CodeRange> common;
  for (auto left = ranges_.begin(), right = other.ranges_.begin();
       left != ranges_.end() && right != other.ranges_.end();) {
    common.push_back({std::max(left->first, right->first), std::min(left->end, right->end)});
    ++(left->end < right->end ? left : right);
  }
  return CodeSet(std::move(common));
}

CodeSet CodeSet::complement(std::uint32_t end) const {
  std::vector<CodeRange> gaps;
  std::uint32_t next = 0;
  for (const CodeRange range : ranges_) {
    gaps.push_back({next, std::min(range.first, end)});
    next = range.end;
  }
  gaps.push_back({next, end});
  return CodeSet(std::move(gaps));
}

CodeSet CodeSet::sources(std::span<const std::uint32_t> table) const {
  Buffer<std::uint8_t> marks(table.size());
  mark(table.data(), table.size(), {0, UINT32_MAX}, marks.data());
  return marked_codes(marks);
}

CodeSet CodeSet::results(std::span<const std::uint32_t> table) const {
  Buffer<std::uint8_t> marks;
  for (const auto [first, end] : ranges_) {
    for (const std::uint32_t result : table.subspan(first, end - first)) {
      marks.resize(std::max(marks.size(), result + std::size_t{1}), 0);
      marks[result] = 1;
    }
  }
  return marked_codes(marks);
}

std::vector<CodeRange>::const_iterator CodeSet::first_ending_after(std::uint32_t code) const {
  return std::ranges::upper_bound(ranges_, code, {}, &CodeRange::end);
}

bool CodeSet::has_any(storage::CodeExtent codes) const {
  const auto range = first_ending_after(codes.min);
  return range != ranges_.end() && range->first <= codes.max;
}

bool CodeSet::has_all(storage::CodeExtent codes) const {
  const auto range = first_ending_after(codes.min);
  return range != ranges_.end() && range->first <= codes.min && codes.max < range->end;
}

void CodeSet::mark(const std::uint32_t* codes, std::size_t count, storage::CodeExtent extent,
                   std::uint8_t* marks) const {
  constexpr std::ptrdiff_t kMaxRangeTests = 6;
  const auto first = first_ending_after(extent.min);
  const auto end = std::ranges::upper_bound(ranges_, extent.max, {}, &CodeRange::first);
  if (end - first <= kMaxRangeTests) {
    std::fill_n(marks, count, 0);
    std::for_each(first, end, [&](CodeRange range) {
      simd::kernels().mark_range(codes, count, range.first, range.end, marks);
    });
    return;
  }
  const std::uint32_t beyond = ranges_.back().end;
  const Buffer<std::uint8_t>& table = table_.get([&] {
    Buffer<std::uint8_t> passing(beyond + std::size_t{1}, 0);
    for (const CodeRange range : ranges_) {
      std::fill(&passing[range.first], &passing[range.end], 1);
    }
    return passing;
  });
  std::transform(codes, codes + count, marks,
                 [=, passing = table.data()](std::uint32_t code) { return passing[std::min(code, beyond)]; });
}

}  // namespace cubit::query
