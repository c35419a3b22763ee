#include "engine/freshness/ledger.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "engine/home/wording.hpp"

namespace cubit::engine {
namespace {

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

bool is_unfinished(const source::Listing& listing, std::string_view path) {
  return std::ranges::any_of(listing.unfinished,
                             [&](const std::string& folder) { return path.starts_with(folder); });
}

void add_portion(std::vector<Portion>& portions, const source::Part* part, const TimeSet& extent,
                 const TimeSet& wanted) {
  TimeSet times = extent.intersection(wanted);
  if (times.empty()) {
    return;
  }
  // The wanted ranges are kept whole, so that files with different extents can share one scan.
  TimeSet filter;
  if (times != extent) {
    for (const TimeRange range : wanted.ranges()) {
      if (extent.overlaps(range)) {
        filter.add(range);
      }
    }
  }
  portions.push_back({part, std::move(times), std::move(filter)});
}

std::string files_of(std::span<const catalog::Input* const> inputs, std::string_view one_did,
                     std::string_view many_did) {
  std::set<std::string_view> paths;
  for (const catalog::Input* input : inputs) {
    paths.insert(input->file.path);
  }
  return files_like(std::string(*paths.begin()), paths.size()).append(paths.size() == 1 ? one_did : many_did);
}

}  // namespace

Ledger::Ledger(std::span<const catalog::SegmentRecord> segments, const source::Listing& listing,
               const catalog::Extents& extents, Time frozen_until)
    : segments_(segments), drifts_(segments.size()) {
  std::unordered_map<std::string_view, File*> by_path;
  files_.reserve(listing.parts.size());
  for (const source::Part& part : listing.parts) {
    const auto known = extents.find({part.name, part.signature});
    files_.push_back(
        {&part, known == extents.end() ? TimeRange{} : known->second, {}, is_unfinished(listing, part.name)});
    by_path.emplace(part.name, &files_.back());
  }
  for (std::size_t index = 0; index < segments.size(); ++index) {
    for (const catalog::Input& input : segments[index].inputs) {
      if (const auto found = by_path.find(input.file.path); found == by_path.end()) {
        drifts_[index].removed.push_back(&input);
      } else if (found->second->part->signature != input.file.signature) {
        drifts_[index].changed.push_back(&input);
      } else {
        found->second->covered.add(input.range);
      }
    }
    drifts_[index].frozen = segments[index].range.end <= frozen_until;
  }
  settle(listing);
}

void Ledger::settle(const source::Listing& listing) {
  std::unordered_set<std::string_view> growing;
  for (const File& file : files_) {
    if (file.unfinished && file.covered.empty()) {
      growing.insert(folder_of(file.part->name));
    }
  }
  const auto is_growing = [&](const catalog::Input& input) {
    return growing.contains(folder_of(input.file.path));
  };
  const auto is_being_written = [&](const catalog::Input* input) {
    return is_unfinished(listing, input->file.path);
  };
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    Drift& drift = drifts_[index];
    const auto rewritten = static_cast<std::size_t>(std::ranges::count_if(drift.changed, is_being_written) +
                                                    std::ranges::count_if(drift.removed, is_being_written));
    drift.held = !drift.frozen && (rewritten > 0 || std::ranges::any_of(segments_[index].inputs, is_growing));
    // A segment that stands although a finished file changed has that file's old rows, so takes no new ones.
    if (drift.frozen || (drift.held && rewritten < drift.changed.size() + drift.removed.size())) {
      sealed_.add(segments_[index].range);
    } else if (drift.held) {
      held_.add(segments_[index].range);
    }
  }
}

std::vector<Portion> Ledger::uncovered(const TimeSet& redo) const {
  const TimeSet open = TimeSet(TimeRange{}).without(sealed_);
  std::vector<Portion> portions;
  for (const File& file : files_) {
    if (redo.empty() && file.covered.covers(file.extent)) {
      continue;
    }
    TimeSet wanted = (file.unfinished ? open.without(held_) : open).without(file.covered);
    wanted.add(redo);
    add_portion(portions, file.part, file.extent, wanted);
  }
  return portions;
}

std::vector<Portion> Ledger::within(const TimeSet& times) const {
  std::vector<Portion> portions;
  for (const File& file : files_) {
    add_portion(portions, file.part, file.extent, times);
  }
  return portions;
}

bool Ledger::was_rewritten(std::size_t segment) const {
  return std::ranges::all_of(drifts_[segment].removed, [&](const catalog::Input* lost) {
    TimeSet written;
    for (const File& file : files_) {
      if (file.covered.overlaps(lost->range)) {
        return false;
      }
      if (file.extent.overlaps(lost->range)) {
        written.add(file.extent.hull());
      }
    }
    return written.covers(lost->range);
  });
}

std::vector<Portion> restricted(std::span<const Portion> portions, const TimeSet& times) {
  std::vector<Portion> kept;
  for (const Portion& portion : portions) {
    if (TimeSet common = portion.times.intersection(times); common == portion.times) {
      kept.push_back(portion);
    } else if (!common.empty()) {
      kept.push_back({portion.part, std::move(common),
                      portion.filter.empty() ? times : portion.filter.intersection(times)});
    }
  }
  return kept;
}

TimeSet times_of(std::span<const Portion> portions) {
  TimeSet times;
  for (const Portion& portion : portions) {
    times.add(portion.times);
  }
  return times;
}

std::uint64_t bytes_of(std::span<const Portion> portions) {
  std::uint64_t bytes = 0;
  for (const Portion& portion : portions) {
    bytes += portion.part->bytes;
  }
  return bytes;
}

std::string describe(const Drift& drift) {
  return drift.removed.empty() ? files_of(drift.changed, " changed", " changed")
                               : files_of(drift.removed, " was removed", " were removed");
}

std::string describe(std::span<const Portion> portions) {
  return files_like(portions.front().part->name, portions.size());
}

}  // namespace cubit::engine
