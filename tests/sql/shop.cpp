#include "sql/shop.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace cubit::sql {
namespace {

using Tables = std::map<std::string, std::string>;

const Tables& shop_tables() {
  static const Tables kTables = {
      {"sales",
       "SELECT nullif(i % 7, 6)::INTEGER AS shop_id, DATE '2023-12-28' + (i % 9)::INTEGER AS dt, "
       "['web', 'Web', 'a long channel name', NULL][i % 4 + 1] AS channel, (i * 1.25)::DECIMAL(10, 2) AS "
       "amount, "
       "nullif(i % 11, 3)::SMALLINT AS quantity, (i % 8 / 4)::FLOAT AS weight FROM range(200) t(i)"},
      {"shops",
       "SELECT i AS id, 'city ' || i % 3 AS city, nullif(i % 3, 2)::INTEGER AS region_id, i * 10 AS \"Floor "
       "Area\" "
       "FROM range(5) t(i)"},
      {"regions", "SELECT i::INTEGER AS id, ['north', 'south'][i + 1] AS name FROM range(2) t(i)"},
      {"days",
       "SELECT DATE '2023-12-28' + i::INTEGER AS day, i % 2 = 0 AS holiday, to_timestamp(i * 86400) AS "
       "opened "
       "FROM range(8) t(i)"},
  };
  return kTables;
}

/// States an Aggregation in SQL again, following only what its header promises.
class FlatSql {
 public:
  FlatSql(const Aggregation& aggregation, const Tables& tables) : flat_(aggregation), tables_(tables) {
    for (std::size_t index = 0; index < flat_.relations.size(); ++index) {
      names_.push_back(fmt::format("r{}", index));
    }
  }

  std::string select() const {
    std::vector<std::string> grouped;
    std::vector<std::string> columns;
    for (std::size_t index = 0; index < flat_.groups.size(); ++index) {
      grouped.push_back(
          fmt::format("{}::{} AS g{}", text(flat_.groups[index]), flat_.groups[index]->type.name(), index));
      columns.push_back(fmt::format("g{}", index));
    }
    for (const AggregateCall& call : flat_.calls) {
      columns.push_back(fmt::format("({}({}{}) FILTER ({}))::{}", call.function,
                                    call.distinct ? "DISTINCT " : "", list(call.arguments, ", "),
                                    call.filter ? text(call.filter) : "true", call.type.name()));
    }
    for (const std::vector<std::size_t>& arguments : flat_.grouping_functions) {
      columns.push_back("grouping" + groups(arguments));
    }
    std::vector<std::string> sets;
    for (const std::vector<std::size_t>& set : flat_.grouping_sets) {
      sets.push_back(groups(set));
    }
    grouped.emplace_back("1");
    return fmt::format("SELECT {} FROM {}, LATERAL (SELECT {}) WHERE {} GROUP BY GROUPING SETS ({})",
                       join(columns, ", "), from(), join(grouped, ", "), conjunction(flat_.filters),
                       join(sets, ", "));
  }

 private:
  std::string text(const ExprPtr& expr) const { return '(' + describe(*expr, names_) + ')'; }

  std::string list(const std::vector<ExprPtr>& exprs, const char* separator) const {
    std::vector<std::string> texts;
    for (const ExprPtr& expr : exprs) {
      texts.push_back(text(expr));
    }
    return join(texts, separator);
  }

  std::string conjunction(const std::vector<ExprPtr>& conjuncts) const {
    return conjuncts.empty() ? "true" : list(conjuncts, " AND ");
  }

  static std::string groups(const std::vector<std::size_t>& indexes) {
    std::vector<std::string> names;
    for (const std::size_t index : indexes) {
      names.push_back(fmt::format("g{}", index));
    }
    return '(' + join(names, ", ") + ')';
  }

  std::string from() const {
    std::vector<std::string> inner;
    std::string outer;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      const Relation& relation = flat_.relations[index];
      const std::string rows = fmt::format("({}) {}", tables_.at(relation.table), names_[index]);
      if (relation.outer) {
        outer += fmt::format(" LEFT JOIN {} ON {}", rows, conjunction(relation.on));
      } else {
        inner.push_back(rows);
      }
    }
    return join(inner, " CROSS JOIN ") + outer;
  }

  const Aggregation& flat_;
  const Tables& tables_;
  std::vector<std::string> names_;
};

/// A SELECT of `columns`, called c0, c1, ...
std::string select_of(const std::vector<Column>& columns) {
  std::vector<std::string> lists;
  for (const Column& column : columns) {
    const Column texts = to_text(column);
    std::vector<std::string> values;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      values.push_back(texts.is_null(row) ? "NULL" : quote_text(texts.values<std::string_view>()[row]));
    }
    lists.push_back(fmt::format("unnest([{}]::VARCHAR[])::{} AS c{}", join(values, ", "),
                                column.type().name(), lists.size()));
  }
  return "SELECT " + join(lists, ", ");
}

/// The answer to `aggregation`, through Evaluator::join.
std::vector<Column> answer_by_joining(Database& database, Evaluator& evaluator,
                                      const Aggregation& aggregation, Control& control) {
  const auto& relations = aggregation.relations;
  const auto fact =
      std::ranges::find_if(relations, [](const Relation& at) { return !at.opaque() && !at.outer; });
  std::vector<int> outside;
  for (auto relation = relations.begin(); relation != relations.end(); ++relation) {
    if (relation != fact) {
      outside.push_back(static_cast<int>(relation - relations.begin()));
    }
  }
  const Result cells = database.query(shop_tables().at(fact->table), control);
  std::vector<Expr> nodes;
  nodes.reserve(cells.columns.size());
  std::vector<Input> inputs;
  for (const ResultColumn& column : cells.columns) {
    nodes.push_back(
        {Expr::Kind::kColumn, column.type, column.name, static_cast<int>(fact - relations.begin())});
    inputs.push_back({&nodes.back(), &cells.values[inputs.size()]});
  }
  std::vector<const Expr*> filters(aggregation.filters.size());
  std::ranges::transform(aggregation.filters, filters.begin(), &ExprPtr::get);

  Aggregation rest = aggregation;
  rest.relations = {{.table = "joined"}};
  rest.filters.clear();
  std::vector<const Expr*> outputs = {&nodes.front()};
  const auto take = [&](ExprPtr& expr) {
    if (expr) {
      outputs.push_back(expr.get());
      expr = std::make_shared<Expr>(
          Expr{Expr::Kind::kColumn, expr->type, fmt::format("c{}", outputs.size() - 1), 0});
    }
  };
  std::ranges::for_each(rest.groups, take);
  for (AggregateCall& call : rest.calls) {
    std::ranges::for_each(call.arguments, take);
    take(call.filter);
  }
  const JoinedRows joined =
      evaluator.join(aggregation, inputs, cells.row_count(), outside, filters, outputs, control);
  for (std::size_t row = 0; row < joined.input_rows.size(); ++row) {
    EXPECT_EQ(joined.outputs.front().value(row), cells.values.front().value(joined.input_rows[row]));
  }
  return database.query(FlatSql(rest, {{"joined", select_of(joined.outputs)}}).select(), control).values;
}

}  // namespace

std::vector<std::string> lines_of(const Result& result) {
  std::vector<std::string> lines(result.row_count());
  for (const Column& column : result.values) {
    const Column texts = to_text(column);
    for (std::size_t row = 0; row < lines.size(); ++row) {
      lines[row] += &column == result.values.data() ? "" : "|";
      lines[row] += texts.is_null(row) ? "NULL" : texts.values<std::string_view>()[row];
    }
  }
  return lines;
}

ShopTest::ShopTest() {
  for (const auto& [name, select] : shop_tables()) {
    database_.define_table(name, database_.describe(select));
  }
}

std::string ShopTest::raw_rows(const std::string& table) { return shop_tables().at(table); }

Result ShopTest::run(Statement& statement) {
  Result result;
  statement.run(raw_rows, result, control_);
  return result;
}

Result ShopTest::run_on_raw_rows(const std::string& sql) {
  Statement statement(database_, {sql});
  return run(statement);
}

int ShopTest::answer_all(Statement& statement) {
  statement.join_with(raw_rows);
  int answered = 0;
  for (std::size_t index = 0; index < statement.aggregations().size(); ++index) {
    const Aggregation& aggregation = statement.aggregations()[index];
    if (aggregation.obstacle) {
      continue;
    }
    const bool joins = joins_outside_ || std::ranges::any_of(aggregation.relations, &Relation::opaque);
    statement.answer(index,
                     joins ? answer_by_joining(database_, statement.evaluator(), aggregation, control_)
                           : database_.query(FlatSql(aggregation, shop_tables()).select(), control_).values);
    ++answered;
  }
  return answered;
}

void ShopTest::expect_answerable(const std::string& sql, int aggregations,
                                 const std::vector<std::string>& still_read) {
  SCOPED_TRACE(sql);
  Statement statement(database_, {sql});
  EXPECT_EQ(answer_all(statement), aggregations);
  EXPECT_THAT(statement.tables_to_read(), testing::UnorderedElementsAreArray(still_read));
  Result result;
  statement.run(
      [&](const std::string& table) {
        EXPECT_THAT(still_read, testing::Contains(table));
        return raw_rows(table);
      },
      result, control_);
  EXPECT_THAT(lines_of(result), testing::UnorderedElementsAreArray(lines_of(run_on_raw_rows(sql))));
}

}  // namespace cubit::sql
