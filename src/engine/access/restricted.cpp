#include "engine/access/restricted.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "sql/definition_binder.hpp"
#include "sql/restrictions.hpp"

namespace cubit::engine {
namespace {

// Callers who differ only in their row rules share an instance, which costs megabytes and threads.
constexpr std::uint64_t kInstanceWeight = 256;
constexpr std::size_t kMaxConditionBytes = std::size_t{1} << 20;

/// The hidden columns of each table that has any. A hidden table has all of its columns here.
using Hidden = std::map<std::string, std::set<std::string>>;

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.schema.columns.size());
  for (const ColumnDefinition& column : table.schema.columns) {
    names.push_back(column.name);
  }
  return names;
}

std::string key_of(const Hidden& hidden) {
  std::string key = "hiding";
  for (const auto& [table, columns] : hidden) {
    key += ' ' + quote_text(table);
    for (const std::string& column : columns) {
      key += ' ' + quote_name(column);
    }
  }
  return key;
}

void define_flat_view(const Project& project, const Model& model, const sql::HidesColumn& hides,
                      sql::Database& partial) {
  try {
    partial.define_view(model.definition.name.text, sql::flat_view(project.database(), model.bound, hides));
  } catch (const UserError& error) {
    if (error.code() !=
        ErrorCode::kInvalidSql) {  // Which says that a join or the filter needs what is hidden.
      throw;
    }
  }
}

std::shared_ptr<sql::Database> make_partial(const Project& project, const Hidden& hidden) {
  const auto hides = [&](const std::string& table, const std::string& column) {
    const auto found = hidden.find(lower_case(table));
    return found != hidden.end() && found->second.contains(column);
  };
  std::shared_ptr<sql::Database> partial = sql::make_partial_database(project.database());
  for (const Table& table : project.tables()) {
    std::vector<ColumnDefinition> columns = table.schema.columns;
    std::erase_if(columns, [&](const ColumnDefinition& column) { return hides(table.name(), column.name); });
    if (!columns.empty()) {
      partial->define_table(table.name(), columns);
    }
  }
  for (const Model& model : project.models()) {
    if (project.find_table(model.definition.name.text) == nullptr) {
      define_flat_view(project, model, hides, *partial);
    }
  }
  for (const ViewDefinition& view : project.views()) {
    if (hidden.empty() || sql::means_the_same(project.database(), *partial, view)) {
      partial->define_view(view);
    }
  }
  return partial;
}

std::shared_ptr<sql::Database> make_restricted(const Project& project, const std::vector<TableRules>& all) {
  Hidden hidden;
  std::vector<sql::RowRule> row_rules;
  for (const TableRules& given : all) {
    const Table* table = project.find_table(given.table);
    if (table == nullptr) {
      continue;
    }
    const bool is_hidden = given.hidden || !fault_of(project, given).empty();
    for (const std::string& column :
         is_hidden ? column_names(*table) : checked_rules(project, given).hidden_columns) {
      hidden[lower_case(table->name())].insert(column);
    }
    if (!is_hidden && !given.row_conditions.empty()) {
      row_rules.push_back({table->name(), given.row_conditions});
    }
  }
  std::shared_ptr<sql::Database> partial = project.restricted_databases().get(
      key_of(hidden), [&] { return make_partial(project, hidden); },
      [](const auto&) { return kInstanceWeight; });
  if (row_rules.empty()) {
    return partial;
  }
  return sql::with_row_rules(project.database(), *partial, row_rules);
}

}  // namespace

std::shared_ptr<sql::Database> database_for(const Project& project, const Caller* caller) {
  if (caller != nullptr) {
    caller->require(Role::kQuery, project.name());
  }
  if (caller == nullptr || !caller->has_rules(project.name())) {
    return {std::shared_ptr<void>(), &project.database()};
  }
  return project.restricted_databases().get(caller->fingerprint(project.name()), [&] {
    return make_restricted(project, caller->rules_in(project.name()));
  });
}

bool sees_relation(const Project& project, const Caller* caller, std::string_view name) try {
  database_for(project, caller)->describe("FROM " + quote_name(name));
  return true;
} catch (const UserError&) {
  return false;
}

TableRules checked_rules(const Project& project, TableRules rules) {
  const Table* table = project.find_table(rules.table);
  if (table == nullptr) {
    throw UserError(
        ErrorCode::kNotFound,
        "Project '{}' has no table '{}'. Rules are set on tables, and hold in every view of them.",
        project.name(), rules.table);
  }
  rules.table = table->name();
  const std::vector<std::string> columns = column_names(*table);
  for (std::string& hidden : rules.hidden_columns) {
    const auto found =
        std::ranges::find_if(columns, [&](const std::string& name) { return same_name(name, hidden); });
    if (found == columns.end()) {
      throw UserError(ErrorCode::kInvalidArgument, "Table '{}' has no column '{}'.{}", table->name(), hidden,
                      suggestion(hidden, columns));
    }
    hidden = *found;
  }
  for (const std::string& condition : rules.row_conditions) {
    if (condition.size() > kMaxConditionBytes) {
      throw UserError(ErrorCode::kLimitExceeded, "A row rule can have {} bytes. Write it more briefly.",
                      with_commas(kMaxConditionBytes));
    }
    sql::check_row_condition(project.database(), table->name(), condition);
  }
  return rules;
}

std::string fault_of(const Project& project, const TableRules& rules) try {
  checked_rules(project, rules);
  return {};
} catch (const UserError& error) {
  return error.what();
}

}  // namespace cubit::engine
