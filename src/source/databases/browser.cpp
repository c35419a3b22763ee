#include "source/databases/remote_table.hpp"
#include "source/databases/table_source.hpp"

namespace cubit::source::databases {
namespace {

class DatabaseBrowser final : public Browser {
 public:
  DatabaseBrowser(const SourceDefinition& source, Control& control)
      : view_(source, control), entries_(list_tables(view_, control)) {}

  std::string product(Control& control) override {
    const DatabaseDialect& dialect = view_.dialect();
    return text_at(view_.ask(dialect.version_query, {}, {{"version", TypeId::kVarchar}}, control).front(),
                   0) +
           (dialect.tested ? "" : fmt::format(" (the {} dialect is untested)", dialect.name));
  }

  std::vector<std::string> schemas(Control& /*control*/) override {
    std::vector<std::string> names;
    for (const CatalogEntry& entry : entries_) {
      if (names.empty() || names.back() != entry.schema) {
        names.push_back(entry.schema);
      }
    }
    return names;
  }

  std::vector<ListedTable> tables(const std::string& schema, Control& /*control*/) override {
    std::vector<ListedTable> listed;
    for (const CatalogEntry& entry : entries_) {
      if (entry.schema == schema) {
        listed.push_back({entry.name, entry.is_view});
      }
    }
    return listed;
  }

 private:
  View view_;
  std::vector<CatalogEntry> entries_;
};

}  // namespace

std::unique_ptr<Browser> open_browser(const SourceDefinition& source, Control& control) {
  return std::make_unique<DatabaseBrowser>(source, control);
}

}  // namespace cubit::source::databases
