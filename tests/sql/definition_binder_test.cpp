#include "sql/definition_binder.hpp"

#include <set>

#include "sql/shop.hpp"

namespace cubit::sql {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::StartsWith;

Text at_line_7(std::string text) { return {std::move(text), "shop.yaml", 7}; }

JoinDefinition join_of(const char* table, const char* alias, const char* condition, bool inner = true) {
  return {at_line_7(table), alias, inner, at_line_7(condition)};
}

ModelDefinition model_of(std::vector<JoinDefinition> joins) {
  return {.name = at_line_7("star"), .fact = at_line_7("Sales"), .joins = std::move(joins)};
}

auto is_mistake(const std::string& remedy) {
  return AllOf(test::fails_with(ErrorCode::kInvalidDefinition, remedy),
               testing::ThrowsMessage<UserError>(StartsWith("shop.yaml:7: ")));
}

class DefinitionBinderTest : public ShopTest {
 protected:
  BoundExpr bind(const std::string& text) { return bind_expression(database_, model_, at_line_7(text)); }

  /// A query whose relations are the model's nodes, under other names.
  Aggregation query(const std::string& select, const std::string& rest = "GROUP BY ALL") {
    const Statement statement(database_,
                              {"SELECT " + select + " FROM sales f, shops b, regions c, days d " + rest});
    return statement.aggregations().front();
  }

  std::string meaning(const ExprPtr& expr) const {
    std::vector<std::string> nodes;
    for (const ModelNode& node : model_.nodes) {
      nodes.push_back(node.meaning);
    }
    return meaning_of(*expr, nodes);
  }

  ModelDefinition definition_ = model_of({join_of("regions", "region", "regions.id = shops.region_id", false),
                                          join_of("shops", "shop", "sales.shop_id = shop.id", false),
                                          join_of("days", "days", "day = dt")});
  BoundModel model_ = bind_model(database_, definition_);
};

TEST_F(DefinitionBinderTest, ParentsComeBeforeTheirChildren) {
  const auto node = [](const char* alias, int parent) {
    return AllOf(testing::Field(&ModelNode::alias, alias), testing::Field(&ModelNode::parent, parent));
  };
  EXPECT_THAT(model_.nodes,
              ElementsAre(node("sales", -1), node("shop", 0), node("region", 1), node("days", 0)));
}

TEST_F(DefinitionBinderTest, KeysCarryTheCastsThatAQuerysJoinHas) {
  const JoinKey& key = model_.nodes[1].keys.at(0);
  const ExprPtr equality = query("count(*)", "WHERE f.shop_id = b.id").filters.at(0);
  EXPECT_EQ(key.foreign.meaning, meaning(equality->arguments[0]));
  EXPECT_EQ(key.primary.meaning, meaning(equality->arguments[1]));
  EXPECT_EQ(database_.describe("SELECT " + key.foreign.sql + " FROM sales").at(0).type, "BIGINT");
}

TEST_F(DefinitionBinderTest, ANodeMeansItsTableAndKeysWhateverItsAlias) {
  const auto meaning_with = [&](const char* alias, const char* condition) {
    return bind_model(database_, model_of({join_of("shops", alias, condition)})).nodes[1].meaning;
  };
  EXPECT_EQ(meaning_with("other", "OTHER.id = shop_id"), model_.nodes[1].meaning);
  EXPECT_NE(meaning_with("shop", "quantity = id"), model_.nodes[1].meaning);
  EXPECT_EQ(meaning_with("a", "id = shop_id AND city = channel"),
            meaning_with("b", "channel = city AND id = shop_id"));
}

TEST_F(DefinitionBinderTest, ADefinitionAndAQueryAgreeOnMeanings) {
  const std::vector<std::pair<const char*, const char*>> alike = {
      {"CITY", "b.city::VARCHAR"},
      {"shops.Floor Area", "\"floor area\""},
      {"amount * quantity", "quantity * f.AMOUNT"},
      {"YEAR(sales.dt)", "extract(year FROM dt)"},
      {"date_trunc('MONTH', opened)", "datetrunc('month', opened)"},
      {"quantity::INTEGER::BIGINT + shop.id", "b.id + quantity"},
      {"quantity > 2 AND (holiday AND name IN ('a', 'b'))",
       "name IN ('b', 'a') AND holiday AND 2 < quantity"},
      {"amount * 1e2 + .5 -- scaled", ".5 + amount * 1e2"},
      {"CASE channel WHEN 'it''s' THEN dt + INTERVAL 1 DAY END",
       "CASE WHEN channel = 'it''s' THEN dt + to_days(1) END"},
  };
  for (const auto& [defined, queried] : alike) {
    EXPECT_EQ(bind(defined).meaning, meaning(query(fmt::format("{}, count(*)", queried)).groups.at(0)));
  }
}

TEST_F(DefinitionBinderTest, DifferentValuesNeverShareAMeaning) {
  std::set<std::string> meanings;
  for (const char* text : {"shop.id",
                           "region.id",
                           "shop_id - quantity",
                           "quantity - shop_id",
                           "shop_id < quantity",
                           "shop_id > quantity",
                           "channel || city",
                           "city || channel",
                           "concat(city, 'a', 'b')",
                           "concat(city, 'a'':VARCHAR,''b')",
                           "concat(city, NULL::VARCHAR)",
                           "concat(city, 'null')",
                           "amount * 1.0",
                           "amount * 10",
                           "city::INTEGER",
                           "try_cast(city AS INTEGER)",
                           "city::JSON::VARCHAR",
                           "city::INTERVAL::VARCHAR",
                           "weight * 0e0",
                           "weight * -0e0"}) {
    EXPECT_TRUE(meanings.insert(bind(text).meaning).second) << text;
  }
}

TEST_F(DefinitionBinderTest, StoredMeaningsNeverChange) {
  EXPECT_EQ(model_.nodes[0].meaning, "97a9b1cc03ee8ddb");
  EXPECT_EQ(bind("year(opened) >= 2024").meaning,
            R"(<=(2024:BIGINT,"year"@'UTC'(0b8e9160616b34c4."opened":TIMESTAMPTZ):BIGINT):BOOLEAN)");
}

TEST_F(DefinitionBinderTest, AnExpressionsSqlNeedsOnlyItsOwnTables) {
  const BoundExpr expr = bind("upper(city) || \"floor area\" || city");
  EXPECT_THAT(expr.columns, ElementsAre(BoundColumn{1, "Floor Area"}, BoundColumn{1, "city"}));
  const std::string sql = fmt::format("SELECT max({}) FROM ({}) AS \"shop\"", expr.sql, raw_rows("shops"));
  EXPECT_THAT(lines_of(database_.query(sql, control_)), ElementsAre("CITY 220city 2"));
}

TEST_F(DefinitionBinderTest, AMeasureIsTheCallThatAQueryMakes) {
  for (const char* text :
       {"SUM(weight)", "sum((quantity + shop_id)::BIGINT)", "COUNT(*)", "count(1)", "count(DISTINCT city)",
        "MEAN(amount * quantity)", "stddev(quantity)", "min('a')"}) {
    SCOPED_TRACE(text);
    const Measure measure = bind_measure(database_, model_, at_line_7(text));
    const AggregateCall call = query(text).calls.at(0);
    EXPECT_EQ(measure.function, call.function);
    EXPECT_EQ(measure.distinct, call.distinct);
    ASSERT_EQ(measure.arguments.size(), call.arguments.size());
    for (const BoundExpr& argument : measure.arguments) {
      EXPECT_EQ(argument.meaning, meaning(call.arguments[0]));
      EXPECT_EQ(database_.describe("SELECT " + argument.sql + " FROM sales, shops shop").at(0).type,
                argument.type.name());
    }
  }
}

TEST_F(DefinitionBinderTest, AMeasureKeepsItsParametersAndTheColumnsOfATuple) {
  const Measure quantile = bind_measure(database_, model_, at_line_7("approx_quantile(amount, 0.5)"));
  EXPECT_EQ(quantile.arguments.size(), 1);
  EXPECT_EQ(quantile.parameters, std::vector{0.5});
  const Measure pairs = bind_measure(database_, model_, at_line_7("COUNT(DISTINCT (dt, channel))"));
  ASSERT_EQ(pairs.arguments.size(), 2);
  EXPECT_EQ(pairs.arguments[1].type.id, TypeId::kVarchar);
}

TEST_F(DefinitionBinderTest, ASumOfDoublesStoresTheExactNumbersThatWereCast) {
  const Measure sum =
      bind_measure(database_, model_, at_line_7("SUM(CAST(shop.id + 9007199254740993 AS DOUBLE))"));
  const std::string select = "SELECT " + sum.arguments.at(0).sql + " FROM (SELECT 0::BIGINT AS id) shop";
  EXPECT_THAT(lines_of(database_.query(select, control_)), testing::ElementsAre("9007199254740993"));
}

TEST_F(DefinitionBinderTest, TheFlatViewHasTheModelsJoinsAndFilter) {
  definition_.filter = at_line_7("quantity BETWEEN 1 AND 7.5 AND NOT holiday");
  model_ = bind_model(database_, definition_);
  database_.define_view("star", flat_view(database_, model_));
  EXPECT_EQ(lines_of(run_on_raw_rows("SELECT count(*), count(region_id_2), sum(shop_id_2) FROM star")),
            lines_of(run_on_raw_rows(
                "SELECT count(*), count(r.id), sum(s.id) FROM sales LEFT JOIN shops s ON shop_id = "
                "s.id LEFT JOIN regions r ON region_id = r.id JOIN days ON day = dt WHERE " +
                definition_.filter->text)));
  const Aggregation filtered = query("count(*)", "WHERE " + definition_.filter->text);
  std::vector<std::string> expected;
  std::vector<std::string> stored;
  for (std::size_t index = 0; index < filtered.filters.size(); ++index) {
    expected.push_back(meaning(filtered.filters[index]));
    stored.push_back(model_.filter.at(index).meaning);
    EXPECT_EQ(bind(model_.filter[index].sql).meaning, stored.back());
  }
  EXPECT_THAT(stored, testing::UnorderedElementsAreArray(expected));
}

TEST_F(DefinitionBinderTest, AMistakenExpressionSaysWhatToDo) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"chanel", "Did you mean 'channel'?"},
      {"shop.ctiy", "Did you mean 'shop.city'?"},
      {"id", "shop.id or region.id"},
      {"dt +", "syntax error"},
      {"dt FROM sales", "one SQL expression"},
      {"dt channel", "one SQL expression"},
      {"sum(amount)", "measures"},
      {"(SELECT 1)", "subquery"},
      {"dt < current_date", "clock"},
      {"dt < now()", "clock"},
      {"random()", "random()"},
      {"[dt]", "DATE[]"},
      {"yaer(dt)", "year"},
      {"", "SELECT"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { bind(mistake.first); }, is_mistake(mistake.second));
  }
  for (const char* text : {"amount", "sum(amount) / count(*)", "sum(amount) FILTER (holiday)", "first(dt)"}) {
    EXPECT_THAT([&] { bind_measure(database_, model_, at_line_7(text)); }, is_mistake("")) << text;
  }
}

TEST_F(DefinitionBinderTest, JoinsMustBeEqualitiesThatFormATree) {
  const auto binding = [&](const std::vector<JoinDefinition>& joins) {
    return [this, joins] { bind_model(database_, model_of(joins)); };
  };
  const JoinDefinition shops = join_of("shops", "shops", "shop_id = shops.id");
  EXPECT_THAT(binding({join_of("shop", "shop", "1 = 1")}), is_mistake("Did you mean 'shops'?"));
  EXPECT_THAT(binding({shops, shops}), is_mistake("alias"));
  EXPECT_THAT(binding({join_of("shops", "shops", "shop_id < id")}), is_mistake("equalities"));
  EXPECT_THAT(binding({join_of("shops", "shops", "shop_id = id AND city = 'x'")}), is_mistake("one side"));
  EXPECT_THAT(binding({shops, join_of("regions", "r", "r.id = region_id AND name = channel")}),
              is_mistake("same one"));
  EXPECT_THAT(
      binding({join_of("shops", "s", "region_id = r.id"), join_of("regions", "r", "r.id = region_id")}),
      is_mistake("circle"));
}

TEST_F(DefinitionBinderTest, ATableJoinedTwiceMayGoByItsNameInEachCondition) {
  const BoundModel model = bind_model(database_, model_of({join_of("shops", "seller", "shop_id = shops.id"),
                                                           join_of("shops", "other", "quantity = id")}));
  EXPECT_THAT(model.nodes[1].keys.at(0).primary.columns, ElementsAre(BoundColumn{1, "id"}));
  EXPECT_THAT(model.nodes[2].keys.at(0).primary.columns, ElementsAre(BoundColumn{2, "id"}));
}

}  // namespace
}  // namespace cubit::sql
