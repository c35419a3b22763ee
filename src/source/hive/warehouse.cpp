#include "source/hive/warehouse.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "model/sources.hpp"

namespace cubit::source::hive {
namespace {

std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory() && entry.path().filename().native().find_first_of("._") != 0) {
      folders.push_back(entry.path());
    }
  }
  return folders;
}

}  // namespace

Warehouse::Warehouse(const SourceDefinition& source) try : root_(SourceSettings(source).all().at("hive")) {
  for (const std::filesystem::path& folder : folders_in(root_)) {
    if (folder.extension() != ".db") {
      entries_.push_back({"default", lower_case(folder.filename().native()), folder});
      continue;
    }
    for (const std::filesystem::path& table : folders_in(folder)) {
      entries_.push_back({lower_case(folder.stem().native()), lower_case(table.filename().native()), table});
    }
  }
  std::ranges::sort(entries_);
} catch (const std::filesystem::filesystem_error& error) {
  throw UserError(ErrorCode::kBadSource, "Cannot read {}: {}. Restore it, or correct 'hive' in source '{}'.",
                  error.path1().native(), error.code().message(), source.name.text);
}

std::string Warehouse::product(Control& /*control*/) {
  return fmt::format("Hive warehouse folder with {} tables", entries_.size());
}

std::vector<std::string> Warehouse::schemas(Control& /*control*/) {
  std::vector<std::string> names;
  std::ranges::transform(entries_, std::back_inserter(names), &Entry::schema);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<ListedTable> Warehouse::tables(const std::string& schema, Control& /*control*/) {
  std::vector<ListedTable> listed;
  for (const Entry& entry : entries_) {
    if (entry.schema == schema) {
      listed.push_back({entry.table});
    }
  }
  return listed;
}

std::string Warehouse::folder_of(const std::string& schema, const std::string& table) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.schema == schema && entry.table == table) {
      return entry.folder;
    }
    names.push_back(entry.schema + '.' + entry.table);
  }
  throw UserError(ErrorCode::kBadSource, "The warehouse {} has no table {}.{}.{}", root_, schema, table,
                  suggestion(schema + '.' + table, names));
}

}  // namespace cubit::source::hive
