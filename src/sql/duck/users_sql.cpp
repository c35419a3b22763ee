#include "sql/duck/users_sql.hpp"

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/flat/union_branches.hpp"
#include "sql/duck/parameters.hpp"
#include "sql/duck/row_filters.hpp"
#include "sql/kylin/clients.hpp"
#include "sql/kylin/dialect.hpp"

namespace cubit::sql {
namespace {

using SelectPtr = duckdb::unique_ptr<duckdb::SelectStatement>;

/// For a missing table DuckDB would also suggest its own system views.
std::string explain_mistake(Session& session, const duckdb::ErrorData& error) {
  if (detail_of(error, "error_subtype") != "MISSING_ENTRY" || detail_of(error, "type") != "Table") {
    return message_of(error);
  }
  const std::string name = detail_of(error, "name");
  if (session.find_table(name) != nullptr) {
    return fmt::format("Table '{}' is not in that schema. Write its name alone.", name);
  }
  return fmt::format("There is no table '{}'.{}", name,
                     suggestion(name, session.table_names(/*with_views=*/true)));
}

void check_parameters(const duckdb::SelectStatement& select, std::size_t given) {
  std::size_t wanted = 0;
  for (const auto& [name, number] : select.named_param_map) {
    if (name != std::to_string(number)) {
      throw UserError(ErrorCode::kInvalidSql, "Parameters have numbers, not names: write ${} as $1 or ?.",
                      name);
    }
    wanted = std::max<std::size_t>(wanted, number);
  }
  if (wanted != given) {
    throw UserError(ErrorCode::kInvalidSql, "The statement has {}, but was given {}.",
                    counted(wanted, "parameter"), counted(given, "value"));
  }
}

bool orders_text_and_time(const duckdb::ErrorData& error) {
  const auto says = [&](const char* words) { return error.RawMessage().find(words) != std::string::npos; };
  return (says("Cannot compare values of type") || says("in BETWEEN clause")) && says("VARCHAR") &&
         (says("DATE") || says("TIMESTAMP"));
}

/// While it lives, the binder casts text for <, > and BETWEEN as it does for =.
class CastingText {
 public:
  explicit CastingText(duckdb::ClientContext& context) : settings_(context.config.set_variables) {
    settings_[kSetting] = duckdb::Value::BOOLEAN(true);
  }
  CastingText(const CastingText&) = delete;
  CastingText& operator=(const CastingText&) = delete;
  ~CastingText() { settings_.erase(kSetting); }

 private:
  static constexpr const char* kSetting = "old_implicit_casting";

  duckdb::case_insensitive_map_t<duckdb::Value>& settings_;
};

/// Parses `text`, and has `bind` bind what the project's dialect makes of it. Throws DuckDB's exceptions.
BoundSelect bind_text(Session& session, const std::string& text, std::size_t parameters,
                      const kylin::Bind& bind) {
  const auto attempt = [&] {
    SelectPtr select = parse_select(text);
    check_parameters(*select, parameters);
    return session.speaks_kylin() ? kylin::bind_query(session, std::move(select), bind)
                                  : bind(std::move(select));
  };
  try {
    return attempt();
  } catch (const std::exception& error) {
    if (!orders_text_and_time(duckdb::ErrorData(error))) {
      throw;
    }
  }
  const CastingText casting(session.context());
  return attempt();
}

/// Returns `read(text)`, where that is `sql` as DuckDB spells it. A failure gets its place in `sql`.
template <class Read>
BoundSelect placing_mistakes(Session& session, const Text& sql, Read&& read) {
  std::string text = sql.text;
  try {
    text = session.speaks_kylin() ? kylin::respell(session, text) : kylin::respell_for_clients(session, text);
    return read(text);
  } catch (const UserError& error) {
    throw UserError(error.code(), "{}{}", sql.where(), error.what());
  } catch (const InternalError&) {
    throw;
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    const Text place{{}, sql.file, sql.line == 0 ? 0 : sql.line + lines_before(error, text)};
    throw UserError(ErrorCode::kInvalidSql, "{}{}", place.where(), explain_mistake(session, error));
  }
}

}  // namespace

BoundSelect bind_users_sql(Session& session, const Text& sql, std::span<const Parameter> parameters,
                           duckdb::idx_t first_table_index) {
  return placing_mistakes(session, sql, [&](const std::string& text) {
    BoundSelect bound =
        bind_parameters(session.context(), parameters, [&](std::span<const duckdb::Value> values) {
          return bind_text(session, text, values.size(), [&](SelectPtr select) {
            return session.bind_confined(std::move(select), values, first_table_index);
          });
        });
    add_row_filters(session, bound);
    aggregate_union_branches(session.context(), bound);
    return bound;
  });
}

void bind_users_view(Session& session, const Text& sql, duckdb::CreateViewInfo& view) {
  placing_mistakes(session, sql, [&](const std::string& text) {
    return bind_text(session, text, 0, [&](SelectPtr select) {
      view.query = duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(select->Copy());
      BoundSelect bound = session.bind_confined(std::move(select));  // The next line is not confined.
      duckdb::Binder::CreateBinder(session.context())->BindCreateViewInfo(view);
      return bound;
    });
  });
}

}  // namespace cubit::sql
