#pragma once

#include <span>

#include "query/scan/segment_plan.hpp"

namespace cubit::query {

/// The values that one ScanKey takes over all segments read, each with an id.
class KeyDomain {
 public:
  /// `key` indexes the keys of grouping set `set`; `plans` are those of the segments that are read.
  KeyDomain(const ScanContext& context, const ScanKey& scan_key, std::span<const SegmentPlan* const> plans,
            std::size_t set, std::size_t key);

  /// Of values that are already known, which can only be decoded.
  explicit KeyDomain(Column values)
      : mapped_(std::make_shared<Ranking<Column>>(Ranking<Column>{std::move(values)})) {}

  /// Cells that pass the filters have ids in this range.
  CodeRange ids() const { return ids_; }

  /// Turns the codes of one segment's dictionary into ids.
  struct Mapping {
    /// Gives `codes` itself, or `scratch` after filling it.
    const std::uint32_t* apply(const std::uint32_t* codes, std::size_t count, std::uint32_t* scratch) const;

    const std::uint32_t* decided;  ///< As in KeySource.
    const std::uint32_t* to_union;
    const std::uint32_t* to_result;
  };
  Mapping mapping(const storage::Dictionary& dictionary, const std::uint32_t* decided) const {
    return {decided, values_.value().recode(dictionary), mapped_ ? mapped_->ranks.data() : nullptr};
  }

  /// Its strings may be views into the segments.
  Column decode(Rows ids) const;

 private:
  std::optional<ValueList> values_;
  std::shared_ptr<const Ranking<Column>> mapped_;
  CodeRange ids_{UINT32_MAX, 0};
};

}  // namespace cubit::query
