#include "sql/database.hpp"

#include "base/workers.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/feeds.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/functions/deep_json.hpp"
#include "sql/duck/functions/functions.hpp"
#include "sql/duck/functions/long_calls.hpp"
#include "sql/duck/metering.hpp"
#include "sql/duck/optimizer_faults.hpp"
#include "sql/duck/session.hpp"
#include "sql/duck/stream.hpp"
#include "sql/duck/users_sql.hpp"
#include "sql/expr.hpp"
#include "sql/kylin/dialect.hpp"

namespace cubit::sql {
namespace {

duckdb::DuckDB start_instance(const DatabaseOptions& options, const Database::Impl* sibling) {
  duckdb::DBConfig config;
  meter_instance(config);
  config.options.autoinstall_known_extensions = false;
  config.options.autoload_known_extensions = false;
  config.options.disable_database_invalidation = true;
  // It would fill the memory budget with copies of what the operating system already caches.
  config.options.enable_external_file_cache = false;
  config.options.temporary_directory = options.temp_folder;
  config.options.use_temporary_directory = !options.temp_folder.empty();
  if (options.memory_bytes != 0) {
    config.options.maximum_memory = options.memory_bytes;
  }
  if (const Workers* workers = Workers::current()) {
    config.options.maximum_threads = workers->count();
  }
  if (sibling != nullptr) {
    config.buffer_pool = sibling->instance.instance->config.buffer_pool;
  }
  return duckdb::DuckDB(nullptr, &config);
}

/// The binder reads these for each comparison and sort. One that is not set is searched for and parsed each
/// time.
void spell_out_defaults(duckdb::DBConfig& config) {
  for (const char* name :
       {"default_collation", "old_implicit_casting", "default_order", "default_null_order",
        "preserve_identifier_case", "integer_division", "ieee_floating_point_ops", "debug_verify_vector"}) {
    if (duckdb::Value value; config.TryGetCurrentSetting(name, value)) {
      config.options.set_variables[name] = value;
    }
  }
}

/// Makes `name` free for an entry of type `wanted`, which can only replace one of its own type.
void drop_other_kind(duckdb::ClientContext& context, duckdb::Catalog& catalog, const std::string& name,
                     duckdb::CatalogType wanted) {
  const auto entry = catalog.GetEntry(context, DEFAULT_SCHEMA, {duckdb::CatalogType::TABLE_ENTRY, name},
                                      duckdb::OnEntryNotFound::RETURN_NULL);
  if (entry && entry->type != wanted) {
    duckdb::DropInfo drop;
    drop.type = entry->type;
    drop.schema = DEFAULT_SCHEMA;
    drop.name = name;
    catalog.DropEntry(context, drop);
  }
}

/// Runs `create(session, catalog)` in a transaction of its own.
template <class Create>
void define(Database& database, const std::string& name, duckdb::CatalogType type, Create&& create) {
  const std::lock_guard lock(database.impl().catalog_mutex);
  Session session(database);
  guarded(ErrorCode::kInvalidSql, [&] {
    duckdb::Catalog& catalog = duckdb::Catalog::GetCatalog(session.context(), kCatalogName);
    duckdb::MetaTransaction::Get(session.context()).ModifyDatabase(catalog.GetAttached());
    drop_other_kind(session.context(), catalog, name, type);
    create(session, catalog);
    session.commit();
  });
}

/// `bind(session, view)` gives the view its query and columns.
template <class Bind>
void define_view_with(Database& database, const std::string& name, Bind&& bind) {
  define(database, name, duckdb::CatalogType::VIEW_ENTRY, [&](Session& session, duckdb::Catalog& catalog) {
    duckdb::CreateViewInfo view(kCatalogName, DEFAULT_SCHEMA, name);
    view.on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
    bind(session, view);
    catalog.CreateView(session.context(), view);
  });
}

}  // namespace

Database::Impl::Impl(const Impl& other, std::shared_ptr<const RowFilters> filters)
    : instance(*other.instance.instance), dialect(other.dialect), row_filters(std::move(filters)) {}

Database::Impl::Impl(const DatabaseOptions& options, const Impl* sibling)
    : instance(start_instance(options, sibling)), dialect(options.dialect) {
  if (dialect == Dialect::kKylin) {
    kylin::register_functions(*instance.instance);
  }
  // By default both follow the machine's settings.
  instance.instance->config.SetOption("TimeZone", duckdb::Value(kTimeZone));
  instance.instance->config.SetOption("Calendar", duckdb::Value("gregorian"));
  spell_out_defaults(instance.instance->config);
  register_aggregates(*instance.instance);
  tame_long_calls(*instance.instance);
  limit_json_nesting(*instance.instance);
  register_readers(*instance.instance);
  register_parsers(*instance.instance);
  register_feeds(*instance.instance);
  mend_optimizer(*instance.instance);
}

Database::Database(const DatabaseOptions& options)
    : impl_(guarded(ErrorCode::kInvalidArgument, [&] { return std::make_unique<Impl>(options); })) {}

Database::Database(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Database::~Database() = default;

void Database::define_table(const std::string& name, std::span<const ColumnDefinition> columns) {
  define(*this, name, duckdb::CatalogType::TABLE_ENTRY, [&](Session& session, duckdb::Catalog& catalog) {
    auto table = duckdb::make_uniq<duckdb::CreateTableInfo>(kCatalogName, DEFAULT_SCHEMA, name);
    table->on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
    for (const ColumnDefinition& column : columns) {
      table->columns.AddColumn({column.name, duckdb::TransformStringToLogicalType(column.type)});
    }
    catalog.CreateTable(session.context(), std::move(table));
  });
}

void Database::define_view(const std::string& name, const std::string& select) {
  define_view_with(*this, name, [&](Session& session, duckdb::CreateViewInfo& view) {
    view.query = parse_select(select);
    duckdb::Binder::CreateBinder(session.context())->BindCreateViewInfo(view);
  });
}

void Database::define_view(const ViewDefinition& view) {
  define_view_with(*this, view.name.text, [&](Session& session, duckdb::CreateViewInfo& info) {
    bind_users_view(session, view.select, info);
  });
}

std::vector<ColumnDefinition> Database::describe(const std::string& select) {
  Session session(*this);
  const BoundSelect bound = session.bind_trusted(select);
  std::vector<ColumnDefinition> columns;
  columns.reserve(bound.columns.size());
  for (const ResultColumn& column : bound.columns) {
    columns.push_back({column.name, column.type_name});
  }
  return columns;
}

Result Database::query(const std::string& select, Control& control) {
  Session session(*this);
  Result result;
  stream(session, session.bind_trusted(select), result, control);
  return result;
}

}  // namespace cubit::sql
