#include "query/scan/key_domain.hpp"

namespace cubit::query {
namespace {

std::vector<const storage::Dictionary*> dictionaries_of(std::span<const SegmentPlan* const> plans,
                                                        std::size_t set, std::size_t key) {
  std::vector<const storage::Dictionary*> dictionaries;
  for (const SegmentPlan* plan : plans) {
    dictionaries.push_back(&plan->segment->dimensions()[plan->choices[set].keys[key].dimension]);
  }
  return dictionaries;
}

}  // namespace

KeyDomain::KeyDomain(const ScanContext& context, const ScanKey& scan_key,
                     std::span<const SegmentPlan* const> plans, std::size_t set, std::size_t key)
    : values_(std::in_place, dictionaries_of(plans, set, key), context.cache.dictionaries()) {
  if (scan_key.expr != nullptr) {
    mapped_ = values_->map(*scan_key.expr, *scan_key.expr->expr, context);
    ids_ = {0, static_cast<std::uint32_t>(mapped_->distinct.size())};
    return;
  }
  for (const SegmentPlan* plan : plans) {
    const std::size_t dimension = plan->choices[set].keys[key].dimension;
    const storage::Dictionary& dictionary = plan->segment->dimensions()[dimension];
    std::array<std::uint32_t, 2> ends{0, dictionary.size() - 1};
    if (const auto filter = std::ranges::find(plan->filters, dimension, &CodeFilter::dimension);
        filter != plan->filters.end()) {
      ends = {filter->codes->ranges().front().first, filter->codes->ranges().back().end - 1};
    }
    const std::uint32_t* ids = mapping(dictionary, nullptr).apply(ends.data(), ends.size(), ends.data());
    ids_ = {std::min(ids_.first, ids[0]), std::max(ids_.end, ids[1] + 1)};
  }
}

const std::uint32_t* KeyDomain::Mapping::apply(const std::uint32_t* codes, std::size_t count,
                                               std::uint32_t* scratch) const {
  for (const std::uint32_t* table : {decided, to_union, to_result}) {
    if (table != nullptr) {
      simd::kernels().look_up(table, codes, count, scratch);
      codes = scratch;
    }
  }
  return codes;
}

Column KeyDomain::decode(Rows ids) const {
  if (!mapped_) {
    return values_.value().decode(ids);
  }
  Column values(mapped_->distinct.type());
  values.append_views(mapped_->distinct, ids);
  values.keep_alive(mapped_);
  return values;
}

}  // namespace cubit::query
