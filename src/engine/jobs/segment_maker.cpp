#include "engine/jobs/segment_maker.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/definitions/meaning.hpp"

namespace cubit::engine {
namespace {

using catalog::SegmentRecord;

/// The inputs of a segment made of the target's portions and, if `keeps_old`, of the segments that it
/// replaces.
std::vector<catalog::Input> inputs_of(const Target& target, bool keeps_old) {
  std::map<catalog::FileVersion, TimeSet> covered;
  std::set<catalog::FileVersion> marked;
  for (const SegmentRecord* old : std::span(target.replaced).first(keeps_old ? target.replaced.size() : 0)) {
    for (const catalog::Input& input : old->inputs) {
      covered[input.file].add(input.range);
      if (input.marked) {
        marked.insert(input.file);
      }
    }
  }
  for (const Portion& portion : target.portions) {
    // What the hull adds is either covered already or has no rows of this file.
    covered[{portion.part->name, portion.part->signature}].add(portion.times.hull());
  }
  std::vector<catalog::Input> inputs;
  for (const auto& [file, times] : covered) {
    for (const TimeRange range : times.ranges()) {
      inputs.push_back({file, range, marked.contains(file)});
    }
  }
  return inputs;
}

Time first_time_of(const Target& target) {
  if (target.range.start != kOpenStart) {
    return target.range.start;
  }
  const TimeSet timed = times_of(target.portions).without(kTimeless);
  const Time first = timed.empty() ? target.range.end - 1 : timed.hull().start;
  return target.replaced.empty() ? first : std::min(first, target.replaced.front()->first_time);
}

}  // namespace

SegmentMaker::SegmentMaker(Home& home, const Cube& cube, Drafts& drafts, Control& control)
    : home_(home),
      cube_(cube),
      drafts_(drafts),
      control_(control),
      dictionaries_(home, cube.key, drafts),
      contents_(contents_meaning(cube)) {}

build::Resources SegmentMaker::resources() {
  return {home_.memory_bytes(), home_.files(), home_.segment_path(drafts_.new_name(".spill")), control_,
          &dictionaries_};
}

void SegmentMaker::write(std::span<SegmentRecord> records,
                         const std::function<std::vector<build::Summary>(Files)>& fill) {
  std::vector<build::Summary> summaries;
  const std::vector<std::string> names = drafts_.write(kSegmentExtension, records.size(), [&](Files files) {
    summaries = fill(files);
    control_.begin_step("Publish", 0, "");
  });
  for (std::size_t index = 0; index < records.size(); ++index) {
    records[index].file = names[index];
    records[index].rows = summaries[index].source_rows;
    records[index].cells = summaries[index].cells;
    records[index].bytes = summaries[index].bytes;
  }
}

void SegmentMaker::write_merged(SegmentRecord& record, std::span<const SegmentPtr> parts) {
  write({&record, 1}, [&](Files files) {
    return std::vector{build::merge_segments(cube_.bound(), parts, *files.front(), resources())};
  });
  const SegmentPtr merged = Segment::open(home_.files(), home_.segment_path(record.file));
  record.contents = build::coverage(cube_.bound(), *merged) == build::Coverage::kComplete ? contents_ : "";
}

std::vector<build::Summary> SegmentMaker::count_rows(const Aggregate& aggregate, Files files) {
  std::vector<build::Summary> summaries = aggregate(files, resources());
  for (const build::Summary& summary : summaries) {
    source_rows_ += summary.source_rows;
  }
  return summaries;
}

SegmentRecord SegmentMaker::merge(const Target& target) {
  SegmentRecord record{.range = target.range,
                       .first_time = target.replaced.front()->first_time,
                       .lookups = target.replaced.front()->lookups,
                       .inputs = inputs_of(target, /*keeps_old=*/true),
                       .built_with = target.replaced.front()->built_with};
  std::vector<SegmentPtr> parts;
  for (const SegmentRecord* old : target.replaced) {
    parts.push_back(home_.open_segment(old->file));
    record.checked = std::max(record.checked, old->checked);
    if (old->lookups != record.lookups) {
      record.lookups.clear();
    }
    if (old->built_with != record.built_with) {
      record.built_with.clear();
    }
  }
  write_merged(record, parts);
  return record;
}

std::vector<SegmentRecord> SegmentMaker::build(Wave wave, const Aggregate& aggregate,
                                               const LookupCheck& lookups, Time checked) {
  const bool adds = wave.front().action == Target::Action::kAdd;
  std::vector<SegmentRecord> records;
  for (const Target& target : wave) {
    records.push_back({.range = target.range,
                       .first_time = first_time_of(target),
                       .checked = checked,
                       .contents = contents_,
                       .lookups = lookups.state(),
                       .inputs = inputs_of(target, adds)});
  }
  if (!adds) {
    write(records, [&](Files files) { return count_rows(aggregate, files); });
    return records;
  }
  const SegmentRecord& old = *wave.front().replaced.front();
  const std::string added = home_.segment_path(drafts_.new_name(".added"));
  count_rows(aggregate, std::array{home_.files().create(added).get()});
  write_merged(records.front(),
               std::array{home_.open_segment(old.file), Segment::open(home_.files(), added)});
  home_.files().remove(added);
  return records;
}

}  // namespace cubit::engine
