#include "sql/description.hpp"

#include <algorithm>

#include "sql/duck/confinement.hpp"
#include "sql/duck/users_sql.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/kylin/dialect.hpp"

namespace cubit::sql {
namespace {

using SelectPtr = duckdb::unique_ptr<duckdb::SelectStatement>;
using Types = std::vector<duckdb::LogicalType>;

constexpr std::size_t kMaxParameters = 65'535;

/// The binder stops at the first parameter that it cannot place, so each such one costs a round.
constexpr int kMaxRounds = 8;

bool is_open(const duckdb::LogicalType& type) { return !type.IsValid(); }

/// Gives open `types` what their places need. Returns whether the binder got through the whole statement.
bool infer_once(Session& session, SelectPtr select, Types& types) {
  duckdb::Planner planner(session.context());
  planner.binder->SetCatalogLookupCallback(refuse_unless_harmless);
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (!is_open(types[index])) {
      duckdb::Value sample("1");
      if (!sample.DefaultTryCastAs(types[index])) {
        sample = duckdb::Value(types[index]);
      }
      planner.parameter_data.emplace(std::to_string(index + 1), duckdb::BoundParameterData(sample));
    }
  }
  planner.CreatePlan(std::move(select));
  for (const auto& [number, parameter] : planner.value_map) {
    types.at(std::stoull(number) - 1) = parameter->return_type;
  }
  return planner.plan != nullptr;
}

void infer(Session& session, const duckdb::SelectStatement& select, Types& types) {
  for (int round = 0; round < kMaxRounds && std::ranges::any_of(types, is_open); ++round) {
    if (infer_once(session,
                   duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(select.Copy()),
                   types)) {
      return;
    }
    if (const auto open = std::ranges::find_if(types, is_open); open != types.end()) {
      *open = duckdb::LogicalType::VARCHAR;
    }
  }
}

/// Mistakes in the statement are left for the real binding, which words them and applies the caller's rules.
Types parameter_types(Session& session, const std::string& sql, std::span<const Parameter> known) {
  Types types;
  for (const Parameter& parameter : known) {
    types.push_back(parameter.type.id == TypeId::kVarchar ? duckdb::LogicalType::UNKNOWN
                                                          : logical_type_of(parameter.type));
  }
  try {
    SelectPtr select = parse_select(session.speaks_kylin() ? kylin::respell(session, sql) : sql);
    for (const auto& [name, number] : select->named_param_map) {
      types.resize(std::clamp<std::size_t>(number, types.size(), std::max(types.size(), kMaxParameters)),
                   duckdb::LogicalType::UNKNOWN);
    }
    if (session.speaks_kylin()) {
      kylin::rewrite_query(session, *select);
    }
    infer(session, *select, types);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see above.
  }
  std::ranges::replace_if(types, is_open, duckdb::LogicalType(duckdb::LogicalType::VARCHAR));
  return types;
}

/// A value of `type` that suits most places. The binder would fold NULL away, and lose types with it.
Parameter sample_of(Type type) {
  switch (type.layout()) {
    case Layout::kInt64:
      return {std::int64_t{1}, type};
    case Layout::kInt128:
      return {Int128{1}, type};
    case Layout::kDouble:
      return {1.0, type};
    default:
      return type.id == TypeId::kOther ? Parameter{} : Parameter{"1", type};
  }
}

}  // namespace

Description describe_statement(Database& database, const Text& sql, std::span<const Parameter> known) {
  Session session(database);
  Description description;
  std::vector<Parameter> samples;
  std::vector<Parameter> without_texts;
  for (const duckdb::LogicalType& type : parameter_types(session, sql.text, known)) {
    const std::size_t index = samples.size();
    const bool has_value =
        index < known.size() && !std::holds_alternative<std::monostate>(known[index].value);
    description.parameters.push_back({"$" + std::to_string(index + 1), type_of(type), type.ToString()});
    samples.push_back(has_value ? known[index] : sample_of(type_of(type)));
    without_texts.push_back(has_value || type != duckdb::LogicalType::VARCHAR ? samples.back() : Parameter{});
  }
  try {
    description.columns = bind_users_sql(session, sql, samples).columns;
  } catch (const UserError&) {
    if (samples.empty()) {
      throw;
    }
    // Some places, such as the unit of date_trunc, take only certain texts.
    description.columns = bind_users_sql(session, sql, without_texts).columns;
  }
  return description;
}

}  // namespace cubit::sql
