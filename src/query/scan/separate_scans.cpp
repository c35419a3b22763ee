#include "query/scan/separate_scans.hpp"

namespace cubit::query {

bool is_quicker_separately(std::span<const SegmentPlan* const> plans, std::size_t set) {
  double values = 0;
  double cells = 0;
  for (const SegmentPlan* plan : plans) {
    const CuboidChoice& choice = plan->choices[set];
    cells += std::max<double>(choice.cost, kBlockSize);
    for (std::size_t key = 0; key < choice.keys.size(); ++key) {
      const storage::Dictionary& own = plan->segment->dimensions()[choice.keys[key].dimension];
      const storage::Dictionary& first =
          plans.front()->segment->dimensions()[plans.front()->choices[set].keys[key].dimension];
      values += own.content_hash() == first.content_hash() ? 0 : own.size();
    }
  }
  return values > 4 * cells;
}

ScannedGroups unite(std::span<const ScannedGroups> parts) {
  ScannedGroups united;
  std::vector<Buffer<std::uint32_t>> ids;
  std::size_t total = 0;
  for (const ScannedGroups& part : parts) {
    total += part.groups.size;
  }
  for (std::size_t key = 0; key < parts.front().domains.size(); ++key) {
    const auto values_of = [&](const ScannedGroups& part) {
      return part.domains[key].decode(Rows::list(part.groups.ids[key]));
    };
    Column values = values_of(parts.front());
    for (const ScannedGroups& part : parts.subspan(1)) {
      values.append(values_of(part), Rows::range(0, part.groups.size));
    }
    Ranking<Column> ranking = rank_values(values, Equality::kBits);
    ids.push_back(std::move(ranking.ranks));
    united.domains.emplace_back(std::move(ranking.distinct));
  }
  Buffer<std::uint32_t> samples;
  const Buffer<std::uint32_t> targets = rank_together(ids, total, samples);
  Groups& groups = united.groups;
  groups.size = samples.size();
  for (const Buffer<std::uint32_t>& list : ids) {
    gather(list.data(), Rows::list(samples), groups.ids.emplace_back(samples.size()).data());
  }
  for (std::size_t state = 0; state < parts.front().groups.states.size(); ++state) {
    States& merged = *groups.states.emplace_back(parts.front().groups.states[state]->make_empty());
    merged.resize(groups.size);
    const std::uint32_t* next = targets.data();
    for (const ScannedGroups& part : parts) {
      merged.merge(*part.groups.states[state], Rows::range(0, part.groups.size), next);
      next += part.groups.size;
    }
  }
  return united;
}

}  // namespace cubit::query
