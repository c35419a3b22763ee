#include "engine/jobs/waves.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace cubit::engine {

std::vector<Wave> cut_into_waves(std::span<const Target> targets, std::size_t most,
                                 std::uint64_t memory_bytes) {
  // Of the source. This bounds the work that a failure loses, and makes it unlikely that cells spill.
  constexpr std::uint64_t kMostBytes = 1 << 30;
  constexpr std::uint64_t kMemoryForAByte = 16;
  const std::uint64_t most_bytes = std::min(kMostBytes, memory_bytes / kMemoryForAByte);
  std::map<const source::Part*, std::size_t> readers;
  for (const Target& target : targets) {
    for (const Portion& portion : target.portions) {
      ++readers[portion.part];
    }
  }
  std::vector<Wave> waves;
  std::uint64_t largest = 0;
  for (const Target& target : targets) {
    std::uint64_t bytes = 0;
    for (const Portion& portion : target.portions) {
      bytes += portion.part->bytes / readers[portion.part];
    }
    largest = std::max(largest, bytes);
    const Wave last = waves.empty() ? Wave() : waves.back();
    if (!last.empty() && last.size() < most && largest * (last.size() + 1) <= most_bytes &&
        last.front().action == Target::Action::kBuild && target.action == Target::Action::kBuild) {
      waves.back() = {last.data(), last.size() + 1};
    } else {
      waves.emplace_back(&target, 1);
      largest = bytes;
    }
  }
  return waves;
}

std::vector<Portion> all_portions(std::span<const Target> targets) {
  std::map<const source::Part*, Portion> by_file;
  std::set<const source::Part*> whole;
  for (const Target& target : targets) {
    for (const Portion& portion : target.portions) {
      Portion& all = by_file.try_emplace(portion.part, Portion{portion.part}).first->second;
      all.filter.add(portion.filter);
      if (portion.filter.empty()) {
        whole.insert(portion.part);
      }
    }
  }
  std::vector<Portion> portions;
  portions.reserve(by_file.size());
  for (auto& [part, portion] : by_file) {
    portions.push_back(whole.contains(part) ? Portion{part} : std::move(portion));
  }
  return portions;
}

}  // namespace cubit::engine
