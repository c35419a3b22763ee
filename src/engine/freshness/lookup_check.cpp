#include "engine/freshness/lookup_check.hpp"

#include "base/hash.hpp"
#include "engine/definitions/meaning.hpp"

namespace cubit::engine {

LookupCheck::LookupCheck(Home& home, const Listings& listings, const Cube& cube, Control& control)
    : home_(home), listings_(listings), cube_(cube), control_(control) {
  if (cube.model->tables.size() > 1) {
    meaning_ = lookups_meaning(cube);
    state_ = meaning_ + lookup_files_digest(listings, cube.model->bound);
  }
}

std::string LookupCheck::change_since(const catalog::SegmentRecord& segment) {
  if (state_.empty() || segment.lookups == state_ || is_vouched_for(segment)) {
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

bool LookupCheck::is_vouched_for(const catalog::SegmentRecord& segment) {
  // A witness that was made for another definition may lack columns that the segment has.
  if (segment.witness.empty() || !segment.lookups.starts_with(meaning_)) {
    return false;
  }
  const auto [verdict, is_new] = witnesses_.try_emplace(segment.witness, false);
  try {
    verdict->second |= is_new && compare_with(segment.witness).empty();
  } catch (const Outdated&) {  // NOLINT(bugprone-empty-catch): without it, the segment speaks for itself.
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

std::string file_versions(const source::Listing& listing) {
  std::string files;
  for (const source::Part& part : listing.parts) {
    files.append(part.name).append(1, '\0').append(part.signature).append(1, '\0');
  }
  return files;
}

std::string lookup_files_digest(const Listings& listings, const BoundModel& model) {
  std::string files;
  for (const ModelNode& node : std::span(model.nodes).subspan(1)) {
    files += file_versions(listings.listing(*listings.project().find_table(node.table)));
    files += '\n';
  }
  return digest(files);
}

}  // namespace cubit::engine
