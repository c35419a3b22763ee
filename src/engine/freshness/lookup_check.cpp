#include "engine/freshness/lookup_check.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "engine/definitions/meaning.hpp"

namespace cubit::engine {

LookupCheck::LookupCheck(Home& home, const Listings& listings, const Cube& cube,
                         std::span<const catalog::LookupCopy> copies, Control& control)
    : home_(home), listings_(listings), cube_(cube), copies_(copies), control_(control) {
  if (cube.model->tables.size() > 1) {
    meaning_ = lookups_meaning(cube);
    state_ = meaning_ + lookup_files_digest(listings, cube.model->bound);
  }
}

std::string LookupCheck::change_since(const catalog::SegmentRecord& segment) {
  if (state_.empty() || segment.lookups == state_ ||
      (!segment.unmatched_keys && have_only_grown_since(segment.lookups))) {
    return {};
  }
  return compare_with(segment.file);
}

std::string LookupCheck::change_or_failure_since(const catalog::SegmentRecord& segment) {
  if (!failure_.empty() && segment.lookups != state_) {
    return failure_;
  }
  try {
    return change_since(segment);
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    return failure_ = error.what();
  }
}

bool LookupCheck::have_only_grown_since(const std::string& state) {
  const auto [verdict, is_new] = only_grown_.try_emplace(state, false);
  // A copy that was made for another definition may lack columns that the segments have.
  if (is_new && state.starts_with(meaning_)) {
    const auto copy = std::ranges::find(copies_, state, &catalog::LookupCopy::lookups);
    verdict->second = copy != copies_.end() && compare_with(copy->file).empty();
  }
  return verdict->second;
}

std::string LookupCheck::compare_with(const std::string& file) {
  return home_.lookup_verdicts().get(file + state_, [&]() -> std::string {
    control_.check();
    try {
      return lookups().change_since(*home_.open_segment(file)).value_or("");
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kCorrupt) {
        throw;
      }
      return error.what();
    }
  });
}

const build::Lookups& LookupCheck::lookups() {
  if (!lookups_) {
    auto read =
        std::make_unique<build::Lookups>(listings_.project().database(), cube_.bound(),
                                         listings_.lookup_selects(cube_.model->bound, control_), control_);
    for (const Table* table : std::span(cube_.model->tables).subspan(1)) {
      listings_.confirm(*table, listings_.listing(*table).parts);
    }
    lookups_ = std::move(read);
  }
  return *lookups_;
}

std::string lookup_files_digest(const Listings& listings, const BoundModel& model) {
  std::string files;
  for (const ModelNode& node : std::span(model.nodes).subspan(1)) {
    for (const source::Part& part : listings.listing(*listings.project().find_table(node.table)).parts) {
      files.append(part.name).append(1, '\0').append(part.signature).append(1, '\0');
    }
    files += '\n';
  }
  return digest(files);
}

}  // namespace cubit::engine
