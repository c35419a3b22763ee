#include "query/scan/kept_scans.hpp"

#include <numeric>

#include "base/codec/columns.hpp"
#include "base/text.hpp"
#include "measure/counts.hpp"

namespace cubit::query {

bool is_worth_keeping(const SegmentPlan& plan, std::size_t set, std::span<const StateSpec> states) {
  constexpr double kLeastCells = 4096;
  constexpr double kLeastCellsInGroup = 8;
  constexpr double kMostGroups = 1 << 16;
  // Merging a bitmap or a sketch takes at least as long as this many sums.
  constexpr double kCellsPerCollection = 256;

  const CuboidChoice& choice = plan.choices[set];
  double groups = 1;
  for (const KeySource& key : choice.keys) {
    const auto filter = std::ranges::find(plan.filters, key.dimension, &CodeFilter::dimension);
    groups *=
        static_cast<double>(filter != plan.filters.end() ? filter->codes->size()
                                                         : plan.segment->dimensions()[key.dimension].size());
  }
  const auto is_collection = [](const StateSpec& state) { return state.kind >= StateKind::kIds; };
  const double work = choice.cost * (std::ranges::any_of(states, is_collection) ? kCellsPerCollection : 1);
  return !plan.name.empty() && work >= kLeastCells && groups <= kMostGroups &&
         groups * kLeastCellsInGroup <= choice.cost;
}

std::string scan_key(const ScanContext& context, const Grouping& grouping, const SegmentPlan& plan) {
  ByteWriter key;
  key.text("scan");
  key.text(plan.name);
  key.sized(std::as_bytes(std::span(plan.states)));
  key.number(plan.filters.size());
  for (const CodeFilter& filter : plan.filters) {
    key.number(filter.dimension);
    key.sized(std::as_bytes(filter.codes->ranges()));
  }
  for (const ScanKey& group : grouping.keys) {
    key.text(context.match.cube->dimensions[group.dimension].expr.meaning);
    key.text(group.expr == nullptr ? ""
                                   : meaning_of(*group.expr->expr, context.match.relations) +
                                         leaves_identity(*group.expr, context));
  }
  return std::string(as_text(key.bytes()));
}

ResultStore::Bytes store_groups(const ScannedGroups& scanned) {
  const Groups& groups = scanned.groups;
  const auto out = std::make_shared<ByteWriter>();
  out->number(groups.size);
  out->number(scanned.domains.size());
  for (std::size_t key = 0; key < scanned.domains.size(); ++key) {
    write_column(scanned.domains[key].decode(Rows::list(groups.ids[key])), *out);
  }
  ByteWriter block;
  for (std::size_t first = 0; first < groups.size; first += kBlockSize) {
    const auto counts =
        counts_of(*groups.states.front()).subspan(first, std::min(kBlockSize, groups.size - first));
    for (const std::unique_ptr<States>& states : groups.states) {
      block.clear();
      states->store(first, counts, block);
      out->sized(block.bytes());
    }
  }
  return out;
}

ScannedGroups load_groups(const ByteWriter& bytes, std::span<const StateSpec> states) {
  ByteReader in(bytes.bytes());
  ScannedGroups scanned;
  Groups& groups = scanned.groups;
  groups.size = in.number();
  for (std::size_t keys = in.number(); keys > 0; --keys) {
    scanned.domains.emplace_back(read_column(in));
    Buffer<std::uint32_t>& ids = groups.ids.emplace_back(groups.size);
    std::iota(ids.begin(), ids.end(), 0);
  }
  std::vector<std::unique_ptr<States>> block;
  for (const StateSpec& state : states) {
    groups.states.push_back(make_states(state));
    block.push_back(make_states(state));
  }
  for (std::size_t first = 0; first < groups.size; first += kBlockSize) {
    const std::size_t count = std::min(kBlockSize, groups.size - first);
    for (std::size_t state = 0; state < states.size(); ++state) {
      ByteReader stored(in.sized());
      block[state]->load(stored, count, state == 0 ? nullptr : counts_of(*block.front()).data());
      groups.states[state]->append(*block[state], Rows::range(0, count));
    }
  }
  return scanned;
}

}  // namespace cubit::query
