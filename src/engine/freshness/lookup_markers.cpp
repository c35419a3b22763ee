#include "engine/freshness/lookup_markers.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "catalog/documents.hpp"

namespace cubit::engine {
namespace {

/// The kind of the documents that hold, for a table, a line with the digest of each folder without a marker.
constexpr std::string_view kUnmarkedFolders = "unmarked_folders";

std::optional<std::string> known_unmarked(Home& home, const Project& project, const Table& lookup) {
  return home.catalog().read([&](catalog::Reader& reader) {
    return catalog::find_document(reader, kUnmarkedFolders, project.name(), lower_case(lookup.name()));
  });
}

}  // namespace

std::set<std::string> folders_being_written(Home& home, const Listings& listings, const Table& lookup) {
  const std::vector<std::string>& unfinished = listings.check(lookup).listing.unfinished;
  const auto known = unfinished.empty() ? std::nullopt : known_unmarked(home, listings.project(), lookup);
  std::set<std::string> folders;
  for (const std::string& folder : unfinished) {
    if (known && known->find(digest(folder)) == std::string::npos) {
      folders.insert(folder);
    }
  }
  return folders;
}

std::set<std::string> folders_being_written(Home& home, const Listings& listings, const Cube& cube) {
  std::set<std::string> folders;
  for (const Table* lookup : std::span(cube.model->tables).subspan(1)) {
    folders.merge(folders_being_written(home, listings, *lookup));
  }
  return folders;
}

void require_finished_lookups(Home& home, const Listings& listings, const Cube& cube, bool force) {
  if (const auto folders = folders_being_written(home, listings, cube); !folders.empty() && !force) {
    throw UserError(ErrorCode::kNeedsForce,
                    "A lookup of cube {} is being rewritten, as {}. Build again once it is back, or take the "
                    "files as they are with --force.",
                    cube.name(), missing_markers(folders));
  }
  for (const Table* lookup : std::span(cube.model->tables).subspan(1)) {
    const source::Listing& listing = listings.check(*lookup).listing;
    std::string unmarked;
    for (const std::string& folder : listing.unfinished) {
      unmarked += digest(folder) + '\n';
    }
    if ((listing.has_markers || !unmarked.empty()) &&
        known_unmarked(home, listings.project(), *lookup) != unmarked) {
      home.catalog().write([&](catalog::Writer& writer) {
        catalog::put_document(writer, kUnmarkedFolders,
                              {listings.project().name(), lower_case(lookup->name()), unmarked});
      });
    }
  }
}

}  // namespace cubit::engine
