#include "engine/freshness/ledger.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "engine/home/wording.hpp"
#include "source/databases/table_source.hpp"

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
               const catalog::Extents& extents, Time frozen_until, bool force)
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
      } else if (const source::Part& part = *found->second->part; part.signature != input.file.signature) {
        (source::databases::is_emptied(part) ? drifts_[index].removed : drifts_[index].changed)
            .push_back(&input);
      } else {
        found->second->covered.add(input.range);
      }
    }
    drifts_[index].frozen = is_frozen(segments[index], frozen_until);
  }
  settle(listing, force);
}

void Ledger::settle(const source::Listing& listing, bool force) {
  // A missing marker means nothing in a folder that was built without one.
  std::unordered_map<std::string_view, bool> was_marked;
  for (const catalog::SegmentRecord& segment : segments_) {
    for (const catalog::Input& input : segment.inputs) {
      was_marked[folder_of(input.file.path)] |= input.marked && !force;
    }
  }
  std::unordered_set<std::string_view> growing;
  for (File& file : files_) {
    const auto known = was_marked.find(folder_of(file.part->name));
    file.unfinished &= known == was_marked.end() || known->second;
    if (file.unfinished && file.covered.empty()) {
      growing.insert(folder_of(file.part->name));
    }
  }
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    Drift& drift = drifts_[index];
    std::size_t rewritten = 0;
    for (const auto* inputs : {&drift.changed, &drift.removed}) {
      for (const catalog::Input* input : *inputs) {
        if (was_marked.at(folder_of(input->file.path)) && is_unfinished(listing, input->file.path)) {
          ++rewritten;
          drift.unmarked.emplace(folder_of(input->file.path));
        }
      }
    }
    for (const catalog::Input& input : segments_[index].inputs) {
      if (growing.contains(folder_of(input.file.path))) {
        drift.unmarked.emplace(folder_of(input.file.path));
      }
    }
    drift.held = !drift.frozen && !drift.unmarked.empty();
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

std::vector<Portion> Ledger::ignored() const {
  TimeSet frozen;
  std::unordered_set<std::string_view> changed;
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    if (drifts_[index].frozen) {
      frozen.add(segments_[index].range);
      for (const catalog::Input* input : drifts_[index].changed) {
        changed.insert(input->file.path);
      }
    }
  }
  std::vector<Portion> portions;
  for (const File& file : files_) {
    if (!file.covered.covers(file.extent) &&
        (!changed.contains(file.part->name) || frozen.covers(file.extent))) {
      add_portion(portions, file.part, file.extent, frozen.without(file.covered));
    }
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

bool is_frozen(const catalog::SegmentRecord& segment, Time frozen_until) {
  return segment.range.end <= frozen_until && segment.rows > 0;
}

bool is_marked(const source::Listing& listing, std::string_view path) {
  return listing.has_markers && !is_unfinished(listing, path);
}

std::string ignored_warning(const std::string& cube, std::span<const Portion> ignored) {
  return fmt::format(
      "Cube {0} is frozen in {1}, so it ignores {2}, which came or changed later. To rebuild from the files "
      "there now, run 'cubit refresh {0} --force' with that range.",
      cube, format_times(times_of(ignored)), describe(ignored));
}

std::string missing_markers(const std::set<std::string>& folders) {
  return fmt::format("the _SUCCESS marker of {}{} is missing", *folders.begin(),
                     folders.size() == 1 ? "" : " and " + counted(folders.size() - 1, "more folder"));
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
