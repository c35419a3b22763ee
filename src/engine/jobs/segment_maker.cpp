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

void SegmentMaker::write(SegmentRecord& record, const std::function<build::Summary(WritableFile&)>& fill) {
  record.file = drafts_.write(kSegmentExtension, [&](WritableFile& file) {
    const build::Summary summary = fill(file);
    record.rows = summary.source_rows;
    record.cells = summary.cells;
    record.bytes = summary.bytes;
    control_.begin_step("Publish", 0, "");
  });
}

void SegmentMaker::write_merged(SegmentRecord& record, std::span<const SegmentPtr> parts) {
  write(record,
        [&](WritableFile& file) { return build::merge_segments(cube_.bound(), parts, file, resources()); });
  const SegmentPtr merged = Segment::open(home_.files(), home_.segment_path(record.file));
  record.contents = build::coverage(cube_.bound(), *merged) == build::Coverage::kComplete ? contents_ : "";
}

build::Summary SegmentMaker::count_rows(const Aggregate& aggregate, WritableFile& file) {
  const build::Summary summary = aggregate(file, resources());
  source_rows_ += summary.source_rows;
  return summary;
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

SegmentRecord SegmentMaker::build(const Target& target, const Aggregate& aggregate,
                                  const LookupCheck& lookups, Time checked) {
  const bool adds = target.action == Target::Action::kAdd;
  SegmentRecord record{.range = target.range,
                       .first_time = first_time_of(target),
                       .checked = checked,
                       .contents = contents_,
                       .lookups = lookups.state(),
                       .inputs = inputs_of(target, adds)};
  if (!adds) {
    write(record, [&](WritableFile& file) { return count_rows(aggregate, file); });
    return record;
  }
  const SegmentRecord& old = *target.replaced.front();
  const std::string added = home_.segment_path(drafts_.new_name(".added"));
  count_rows(aggregate, *home_.files().create(added));
  write_merged(record, std::array{home_.open_segment(old.file), Segment::open(home_.files(), added)});
  home_.files().remove(added);
  return record;
}

}  // namespace cubit::engine
