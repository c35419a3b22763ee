#pragma once

#include <string>
#include <vector>

#include "source/browser.hpp"

namespace cubit::source::hive {

/// A folder with a NAME.db for each database, and a folder in that for each table. The database `default`
/// has its tables at the top.
class Warehouse final : public Browser {
 public:
  explicit Warehouse(const SourceDefinition& source);

  std::string product(Control& control) override;
  std::vector<std::string> schemas(Control& control) override;
  std::vector<ListedTable> tables(const std::string& schema, Control& control) override;

  std::string folder_of(const std::string& schema, const std::string& table) const;

 private:
  struct Entry {
    std::string schema;
    std::string table;
    std::string folder;

    friend auto operator<=>(const Entry&, const Entry&) = default;
  };

  std::string root_;
  std::vector<Entry> entries_;
};

}  // namespace cubit::source::hive
