#include "query/scan/block_scan.hpp"

#include "base/search.hpp"

namespace cubit::query {
namespace {

/// Walks the blocks of a cuboid, and skips ahead by binary search wherever the key's order allows.
class BlockSeeker {
 public:
  explicit BlockSeeker(CuboidScan& scan) : scan_(scan), index_(scan.cuboid->index()) {}

  void run() {
    for (std::size_t block = 0; block < index_.blocks();) {
      const auto rejects = [&](const CuboidScan::Filter& filter) {
        return !filter.codes->has_any(index_.extent(block, filter.field));
      };
      if (const auto filter = std::ranges::find_if(scan_.filters, rejects); filter != scan_.filters.end()) {
        block = skip(block, *filter);
      } else {
        scan_.cells += index_.cells(block);
        scan_.blocks.push_back(block++);
      }
    }
  }

 private:
  /// The next block that `filter` might not reject as it does `block`. While the fields before the filter's
  /// stay the same its codes ascend, so all blocks are rejected until they reach its next range.
  std::size_t skip(std::size_t block, const CuboidScan::Filter& filter) const {
    const auto ranges = filter.codes->ranges();
    const auto next =
        std::ranges::upper_bound(ranges, index_.extent(block, filter.field).max, {}, &CodeRange::first);
    const std::uint32_t wanted = next == ranges.end() ? UINT32_MAX : next->first;
    const auto rejected = [&](std::size_t ahead) {
      const std::size_t other = block + ahead;
      for (std::size_t field = 0; field < filter.field; ++field) {
        const auto [min, max] = index_.extent(block, field);
        if (min != max || index_.extent(other, field).min != min || index_.extent(other, field).max != min) {
          return false;
        }
      }
      return index_.extent(other, filter.field).max < wanted;
    };
    const std::size_t left = index_.blocks() - block;
    std::size_t reach = 1;
    while (reach < left && rejected(reach)) {
      reach *= 2;
    }
    return block + (reach == 1 ? 1 : first_failing(std::min(reach, left), rejected));
  }

  CuboidScan& scan_;
  const storage::BlockIndex& index_;
};

}  // namespace

CuboidScan::CuboidScan(const SegmentPlan& plan, std::size_t set, std::span<const KeyDomain> domains)
    : cuboid(plan.choices[set].cuboid), states(plan.states) {
  for (const CodeFilter& filter : plan.choices[set].filters) {
    filters.push_back({cuboid->field_of(filter.dimension).value(), filter.codes});
  }
  std::ranges::sort(filters, {}, &Filter::field);
  for (std::size_t key = 0; key < domains.size(); ++key) {
    const auto [dimension, field, decided] = plan.choices[set].keys[key];
    keys.push_back({field, domains[key].mapping(plan.segment->dimensions()[dimension], decided)});
  }
  BlockSeeker(*this).run();
}

Rows BlockScanner::read(const CuboidScan& scan, std::size_t block) {
  if (scan_ != &scan) {
    scan_ = &scan;
    reader_.open(*scan.cuboid);
  }
  reader_.seek(block);
  Block<std::uint8_t> marks;
  Block<std::uint8_t> more_marks;
  bool filtered = false;
  for (const auto& [field, codes] : scan.filters) {
    if (!codes->has_all(reader_.extent(field))) {
      codes->mark(reader_.codes(field), size(), reader_.extent(field),
                  filtered ? more_marks.data() : marks.data());
      if (std::exchange(filtered, true)) {
        simd::kernels().intersect(more_marks.data(), size(), marks.data());
      }
    }
  }
  if (!filtered) {
    return Rows::range(0, size());
  }
  const std::size_t count = simd::kernels().find_marks(marks.data(), size(), passing_.data());
  const bool consecutive = count > 0 && passing_[count - 1] - passing_[0] == count - 1;
  return consecutive ? Rows::range(passing_[0], count) : Rows::list({passing_.data(), count});
}

std::optional<std::uint32_t> BlockScanner::constant_id(std::size_t key) const {
  const auto& [field, mapping] = scan_->keys[key];
  auto [code, last] = field ? reader_.extent(*field) : storage::CodeExtent{0, 0};
  return code == last ? std::optional(*mapping.apply(&code, 1, &code)) : std::nullopt;
}

const std::uint32_t* BlockScanner::ids(std::size_t key) {
  const auto& [field, mapping] = scan_->keys[key];
  return mapping.apply(reader_.codes(field.value()), size(), ids_.data());
}

}  // namespace cubit::query
