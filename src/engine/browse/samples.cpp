#include "engine/browse/samples.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/documents.hpp"
#include "engine/access/caller.hpp"
#include "engine/browse/overview.hpp"
#include "engine/core.hpp"
#include "engine/definitions/definitions.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/engine.hpp"
#include "sql/files.hpp"

namespace cubit::engine {

Sample Sample::of_table(Engine& engine, const std::string& project, const std::string& table,
                        std::shared_ptr<const Caller> caller, Control& control) {
  Relation relation = Overview(engine.core(), project, caller.get()).relation(table);
  const QueryOptions options{.project = project, .caller = std::move(caller)};
  return {quote_name(relation.name), std::move(relation.columns),
          [&engine, options, &control](const std::string& select) {
            sql::Result result;
            engine.query({select}, options, result, control);
            return result;
          }};
}

Sample Sample::of_definition(Engine& engine, const std::string& project, const ProjectDefinition& written,
                             const Caller* caller, Control& control) {
  if (caller != nullptr) {
    caller->require(Role::kSystemAdmin, project);
  }
  if (written.tables.size() != 1) {
    throw UserError(ErrorCode::kInvalidArgument, "Give exactly one table to look at, under 'tables'.");
  }
  std::vector<catalog::Definition> sources = engine.core().project(project)->stored();
  std::erase_if(sources, [](const catalog::Definition& one) { return one.kind != kSourceKind; });
  const std::shared_ptr<const Project> scratch =
      resolve(Project(project, std::move(sources), {}),
              {.tables = written.tables, .sources = written.sources}, {}, engine.core().home());
  const Table& table = scratch->tables().front();
  const source::Source& source = scratch->source(table);
  return {
      '(' + source.select(source.list().parts, "", control) + ')', table.schema.columns,
      [scratch, &control](const std::string& select) { return scratch->database().query(select, control); }};
}

std::vector<Column> Sample::rows(std::int64_t count) const {
  if (count < 0 || count > kMaxRows) {
    throw UserError(ErrorCode::kInvalidArgument, "A preview has 0 to {} rows. For more, run a query.",
                    with_commas(kMaxRows));
  }
  return query_(fmt::format("SELECT * FROM {} LIMIT {}", from_, count)).values;
}

TableStatistics Sample::statistics() const {
  std::string select = "SELECT count(*)";
  for (const auto& [name, type] : columns_) {
    const bool is_storable = sql::parse_type(type).type.id != TypeId::kOther;
    select += fmt::format(", count({0}), approx_count_distinct({0}), min({0}), max({0})",
                          is_storable ? quote_name(name) : "CAST(" + quote_name(name) + " AS VARCHAR)");
  }
  const sql::Result result = query_(select + " FROM " + from_);
  auto next = result.values.begin();
  const auto count = [&] { return static_cast<std::uint64_t>(std::get<std::int64_t>((next++)->value(0))); };
  const auto text = [&] {
    const Column value = sql::to_text(*next++);
    return value.is_null(0) ? std::nullopt : std::optional(std::get<std::string>(value.value(0)));
  };
  TableStatistics statistics{count()};
  for (const ColumnDefinition& column : columns_) {
    const std::uint64_t values = count();
    statistics.columns.push_back(
        {column, statistics.rows - values, std::min(count(), values), text(), text()});
  }
  return statistics;
}

void record_cardinalities(Engine& engine, const std::string& project, const std::string& table,
                          const std::shared_ptr<const Caller>& caller, Control& control) {
  const std::string stored = Definitions(engine.core(), caller.get()).read(project)->name();
  catalog::Document counts{stored,
                           lower_case(Overview(engine.core(), stored, caller.get()).relation(table).name)};
  for (const ColumnStatistics& one :
       Sample::of_table(engine, stored, table, caller, control).statistics().columns) {
    counts.text += fmt::format("{} {}\n", one.distinct, one.column.name);
  }
  engine.core().home().catalog().write(
      [&](catalog::Writer& writer) { catalog::put_document(writer, kCardinalities, counts); });
}

}  // namespace cubit::engine
