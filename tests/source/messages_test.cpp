#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "model/yaml.hpp"
#include "source/messages/dead_letter.hpp"
#include "source/messages/row_writer.hpp"
#include "source/messages/suggest.hpp"
#include "sql/result.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace cubit::source {
namespace {

using namespace std::string_literals;
using test::fails_with;
using ::testing::HasSubstr;

Message message_of(std::string_view bytes) {
  return {bytes.data(), bytes.size(), "k1", 2, 3, 17, 1'706'689'815'250};
}

/// A streaming table, from its settings in YAML.
class MessageTable {
 public:
  explicit MessageTable(const std::string& settings)
      : table_(parse_yaml("tables: {t: {source: bus, " + settings + "}}", "/x.yaml").tables.front()),
        format_(table_, declared_columns(table_), read_avro_schemas(table_)) {}

  /// "1 a; 2 NULL", or "bad: " and the reason.
  std::string rows(std::string_view bytes) const {
    RowWriter writer(format_);
    const std::optional<std::string> reason = writer.write(message_of(bytes));
    std::vector<std::string> lines(writer.rows());
    for (const Column& column : writer.take()) {
      const Column texts = sql::to_text(column);
      for (std::size_t row = 0; row < lines.size(); ++row) {
        lines[row]
            .append(lines[row].empty() ? "" : " ")
            .append(texts.is_null(row) ? "NULL" : texts.values<std::string_view>()[row]);
      }
    }
    return join(lines, "; ") + (reason ? "bad: " + *reason : "");
  }

  std::string suggestion(const std::vector<std::string>& samples) const {
    std::vector<Message> messages;
    std::ranges::transform(samples, std::back_inserter(messages), message_of);
    std::vector<std::string> columns;
    for (const auto& [name, type] : suggest_columns(format_, messages)) {
      columns.push_back(name + ' ' + type);
    }
    return join(columns, ", ");
  }

  const MessageFormat& format() const { return format_; }

 private:
  TableDefinition table_;
  MessageFormat format_;
};

std::string times(int count, std::string_view text) {
  std::string all;
  for (; count > 0; --count) {
    all += text;
  }
  return all;
}

/// A table with the one column `a`, whose Avro records have these fields.
MessageTable avro_table(const std::string& fields) {
  return MessageTable(
      R"(parser: avro, columns: {a: VARCHAR}, schema: '{"type": "record", "name": "R", "fields": [)" +
      fields + "]}'");
}

const std::string kAvroSchema = R"('{"type": "record", "name": "Sale", "namespace": "shop", "fields": [
    {"name": "id", "type": "long"}, {"name": "note", "type": ["null", "string"]},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
    {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
    {"name": "buyer", "type": {"type": "record", "name": "Buyer", "fields": [
      {"name": "tier", "type": {"type": "enum", "name": "Tier", "symbols": ["gold", "lead"]}}]}},
    {"name": "tags", "type": {"type": "array", "items": "Tier"}}]}')";
const std::string kAvroColumns =
    "columns: {id: BIGINT, note: VARCHAR, at: TIMESTAMP, price: 'DECIMAL(9,2)', buyer_tier: VARCHAR, tags: "
    "VARCHAR}";

// -3, 'a"', 1 microsecond before 1970, -1.29, lead, [gold, lead].
const std::string kAvroSale =
    "\x05\x02\x04"
    "a\""
    "\x01\x04\xFF\x7F\x02\x04\x00\x02\x00"s;
const std::string kAvroRow = R"(-3 a" 1969-12-31 23:59:59.999999 -1.29 lead ["gold","lead"])";

const std::string kPluginTable =
    "plugin: '" FRAUD_PLUGIN
    "', config: 2, timestamp: time, "
    "columns: {branch: VARCHAR, channel: VARCHAR, rule: VARCHAR, value: TINYINT, day_start: DATE}";
const std::string kPayment = R"({"time":1706689815250,"branch":"B1","amount":25,"distance":87,"velocity":1})";

TEST(JsonMessagesTest, NestedFieldsAreFlattenedAndAMissingOneIsNull) {
  const MessageTable table(
      "columns: {id: BIGINT, User_Name: VARCHAR, city: VARCHAR, user: VARCHAR, tags: 'VARCHAR[]'}, "
      "paths: {city: user|home|city}");
  EXPECT_EQ(
      table.rows(
          R"({"ID": 1, "extra": [{}], "user": {"name": "Zo\u00eb", "home": {"city": "Oslo"}} , "tags": [1] })"),
      R"(1 Zoë Oslo {"name": "Zo\u00eb", "home": {"city": "Oslo"}} [1])");
  EXPECT_EQ(table.rows(R"({"id": null, "user": {}})"), "NULL NULL NULL {} NULL");
  EXPECT_EQ(table.rows(R"({"user_name": "top", "user": {"name": "inner"}})"),
            R"(NULL top NULL {"name": "inner"} NULL)");
}

TEST(JsonMessagesTest, AMessageIsAnyNumberOfRows) {
  const MessageTable table("columns: {id: INTEGER}");
  EXPECT_EQ(table.rows("[]"), "");
  EXPECT_EQ(table.rows(R"([{"id": 1}, {"id": "2"}])"), "1; 2");
  EXPECT_EQ(table.rows("\xEF\xBB\xBF{\"id\": 1}\r\n{\"id\": 2}\r\n\r\n{}\n"), "1; 2; NULL");
  EXPECT_EQ(table.rows({}), "") << "a tombstone";
}

TEST(JsonMessagesTest, ABadMessageGivesNoneOfItsRows) {
  const MessageTable table("columns: {id: INTEGER, name: VARCHAR}");
  for (const char* bytes :
       {"", "7", "{\"id\": 1", "{\"id\": 1} x", R"([{"id": 1}, {"id": 1.5}])", R"({"id": 3000000000})",
        R"({"id": nul})", R"({"id": {}})", "{\"name\": \"\xFF\"}", R"({"name": "\ud800"})"}) {
    EXPECT_THAT(table.rows(bytes), testing::StartsWith("bad: ")) << bytes;
  }
  RowWriter writer(table.format());
  EXPECT_TRUE(writer.write(message_of(R"([{}, {"id": "x"}])")));
  EXPECT_FALSE(writer.write(message_of(R"({"id": 1})")));
  EXPECT_FALSE(writer.take().front().is_null(0));
}

TEST(JsonMessagesTest, DecimalsKeepEveryDigitOfTheirScale) {
  const MessageTable table("columns: {v: 'DECIMAL(30,2)'}");
  EXPECT_EQ(table.rows(R"([{"v": 1234567890123456789012345678.91}, {"v": 0.30000000000000004}, {"v": -1.005},
                           {"v": 1.5e-2}, {"v": 1.2345e-9}, {"v": "7"}])"),
            "1234567890123456789012345678.91; 0.30; -1.01; 0.02; 0.00; 7.00");
  EXPECT_THAT(table.rows(R"({"v": "1,50"})"), HasSubstr("bad: Column 'v'"));
}

TEST(MessageTimesTest, DerivedColumnsFollowTheEventTimeOrElseKafkas) {
  const std::string columns =
      "columns: {minute_start: TIMESTAMP, hour_start: TIMESTAMP, day_start: DATE, week_start: DATE, "
      "month_start: DATE, "
      "quarter_start: DATE, year_start: DATE}";
  const MessageTable table("timestamp: at, " + columns);
  EXPECT_EQ(table.rows(R"({"at": "2023-06-01T01:30:15+02:00", "day_start": "1999-01-01"})"),
            "2023-05-31 23:30:00 2023-05-31 23:00:00 2023-05-31 2023-05-28 2023-05-01 2023-04-01 2023-01-01");
  EXPECT_EQ(table.rows("{}"), "NULL NULL NULL NULL NULL NULL NULL");
  EXPECT_THAT(MessageTable(columns).rows("{}"), testing::StartsWith("2024-01-31 08:30:00 "));
  EXPECT_EQ(
      MessageTable("columns: {_partition: INTEGER, _offset: BIGINT, _key: VARCHAR, _timestamp: TIMESTAMP}")
          .rows("{}"),
      "3 17 k1 2024-01-31 08:30:15.25");
}

TEST(MessageTimesTest, EachFormatGivesItsTime) {
  const auto time = [](const std::string& format, const std::string& value) {
    return MessageTable("columns: {at: TIMESTAMP}" +
                        (format.empty() ? "" : ", formats: {at: '" + format + "'}"))
        .rows("{\"at\": " + value + '}');
  };
  const std::string leap_day = "2024-02-29 00:00:00";
  for (const auto& [format, value] :
       std::vector<std::pair<std::string, std::string>>{{"", "1709164800000"},
                                                        {"epoch_s", "1709164800"},
                                                        {"epoch_s", "1.7091648E9"},
                                                        {"epoch_us", "1709164800000000"},
                                                        {"epoch_ns", "\"1709164800000000999\""},
                                                        {"epoch_days", "19782"},
                                                        {"days since 1899-12-30", "45351"},
                                                        {"julian_day", "2460370"},
                                                        {"julian_day", "2460369.5"},
                                                        {"yyyyDDD", "2024060"},
                                                        {"CYYDDD", "\"124060\""},
                                                        {"dd/MM/yyyy", "\"29/02/2024\""},
                                                        {"yyyyMMdd", "20240229"},
                                                        {"epoch_s", "\"2024-02-29\""}}) {
    EXPECT_EQ(time(format, value), leap_day) << format << ' ' << value;
  }
  EXPECT_EQ(MessageTable("parser: delimited, timestamp: at, timestamp_format: CYYDDD, columns: {at: INTEGER, "
                         "day_start: DATE}")
                .rows("124060"),
            "124060 2024-02-29");
  EXPECT_EQ(time("CYYDDD", "99365"), "1999-12-31 00:00:00");
  EXPECT_EQ(time("epoch_s", "-0.25"), "1969-12-31 23:59:59.75");
  EXPECT_THAT(time("", "1709164800"), HasSubstr("bad: ")) << "seconds must not land in 1970";
  EXPECT_THAT(time("yyyyDDD", "2023366"), HasSubstr("bad: "));
  EXPECT_THAT([&] { time("epoch", "1"); }, fails_with(ErrorCode::kInvalidDefinition, "epoch_ms"));
}

TEST(DelimitedMessagesTest, FieldsGoByPosition) {
  const MessageTable table(
      "parser: delimited, delimiter: '|', fields: [id, unused, name], columns: {name: VARCHAR, id: INTEGER}");
  EXPECT_EQ(table.rows("1|x|\"a|\"\"b\"\r\n\r\n2\n3||"), "a|\"b 1; NULL 2; NULL 3");
  for (const char* bytes : {"1|2|3|4", "1|x|\"open", "1|x|\"a\"b", "one", "1|x|\xE9"}) {
    EXPECT_THAT(table.rows(bytes), testing::StartsWith("bad: ")) << bytes;
  }
}

TEST(AvroMessagesTest, LogicalTypesAndNestedRecordsArriveWhole) {
  const MessageTable table("parser: avro, schema: " + kAvroSchema + ", " + kAvroColumns);
  EXPECT_EQ(table.rows(kAvroSale), kAvroRow);
  EXPECT_THAT(table.rows(kAvroSale + 'x'), HasSubstr("goes on"));
  EXPECT_THAT(table.rows(kAvroSale.substr(0, 7)), HasSubstr("ends before"));
  EXPECT_EQ(table.suggestion({}),
            "id BIGINT, note VARCHAR, at TIMESTAMP, price DECIMAL(9,2), buyer_tier VARCHAR, tags VARCHAR");
}

TEST(AvroMessagesTest, ARegistrysIdChoosesTheSchema) {
  const MessageTable table("parser: avro, schemas: {258: " + kAvroSchema + "}, " + kAvroColumns);
  EXPECT_EQ(table.rows("\0\0\0\1\2"s + kAvroSale), kAvroRow);
  EXPECT_THAT(table.rows("\0\0\0\0\7"s + kAvroSale), HasSubstr("schema 7"));
}

TEST(AvroMessagesTest, AFewBytesCannotClaimEndlessItems) {
  const MessageTable table = avro_table(R"({"name": "a", "type": {"type": "array", "items": "null"}})");
  EXPECT_THAT(table.rows("\xFE\xFF\xFF\xFF\xFF\xFF\xFF\x7F"), HasSubstr("more items"));
}

TEST(PluginMessagesTest, APluginGivesRowsOrADeadLetter) {
  const MessageTable table(kPluginTable);
  EXPECT_EQ(table.rows(kPayment), "B1 NULL amount_000 50 2024-01-31; B1 NULL distance_001 100 2024-01-31");
  EXPECT_THAT(table.rows("{}"), HasSubstr("bad: A payment needs"));
  EXPECT_THAT(table.rows(R"({"amount":1,"distance":999,"velocity":1})"),
              testing::StartsWith("bad: Column 'value'"));
  EXPECT_THAT([] { MessageTable("plugin: '" FRAUD_PLUGIN "', columns: {a: INTEGER}").rows("{}"); },
              fails_with(ErrorCode::kBadSource, "refuses"));
  EXPECT_THAT([] { MessageTable("plugin: /absent.so, columns: {a: INTEGER}").rows("{}"); },
              fails_with(ErrorCode::kBadSource, "absent.so"));
}

TEST(SuggestedColumnsTest, TypesFitAllTheSamples) {
  EXPECT_EQ(
      MessageTable("topic: t")
          .suggestion(
              {R"({"id": 1, "price": 2, "user": {"vip": true}, "order_time": 1709164800000, "note": null})",
               "junk", R"({"id": "a", "price": 2.5, "day": "2024-02-29", "tags": [1]})"}),
      "id VARCHAR, price DOUBLE, user_vip BOOLEAN, order_time TIMESTAMP, note VARCHAR, day DATE, tags "
      "VARCHAR");
  EXPECT_THAT(MessageTable("parser: delimited, fields: [at, zip], timestamp: at")
                  .suggestion({"1709164800000,01234,1.5"}),
              testing::StartsWith("at TIMESTAMP, zip VARCHAR, column2 DOUBLE, minute_start TIMESTAMP"));
}

TEST(MessageLimitsTest, EachMessageMayHaveAMillionRows) {
  const MessageTable table("parser: delimited, columns: {id: INTEGER}");
  const std::string most = times(1'000'000, "1\n");
  RowWriter writer(table.format());
  EXPECT_EQ(writer.write(message_of("1")), std::nullopt);
  EXPECT_EQ(writer.write(message_of(most)), std::nullopt);
  EXPECT_THAT(writer.write(message_of(most + '1')).value_or(""), HasSubstr("more than 1,000,000 rows"));
  EXPECT_EQ(writer.rows(), 1'000'001);
}

TEST(MessageLimitsTest, AnAvroValueMayNest200Deep) {
  // The record and the union are a level each. The byte 2 chooses another record, and 0 the null.
  const MessageTable table = avro_table(R"({"name": "a", "type": ["null", "R"]})");
  EXPECT_EQ(table.rows(times(99, "\2") + '\0'), times(99, R"({"a":)") + "null" + times(99, "}"));
  EXPECT_THAT(table.rows(times(100, "\2") + '\0'), HasSubstr("bad: It nests too deep"));
}

TEST(MessageLimitsTest, AnAvroSchemaMayNest64Deep) {
  const auto in_arrays = [](int count) {
    return R"({"name": "a", "type": )" + times(count, R"({"type": "array", "items": )") + R"("int")" +
           times(count + 1, "}");
  };
  EXPECT_EQ(avro_table(in_arrays(63)).rows("\0"s), "[]");
  EXPECT_THAT([&] { avro_table(in_arrays(64)); },
              testing::ThrowsMessage<UserError>(HasSubstr("more than 64 deep")));
}

TEST(MessageLimitsTest, OnlyTheFirst2000ColumnsAreSuggested) {
  std::vector<std::string> members;
  std::vector<std::string> fields;
  for (int number = 1; number <= 2001; ++number) {
    members.push_back(fmt::format(R"("c{}": 1)", number));
    fields.push_back(fmt::format(R"({{"name":"c{}","type":"long"}})", number));
  }
  const auto ends_at_the_limit = testing::EndsWith(", c2000 BIGINT");
  EXPECT_THAT(MessageTable("topic: t").suggestion({'{' + join(members, ",") + '}'}), ends_at_the_limit);
  EXPECT_THAT(avro_table(join(fields, ",")).suggestion({}), ends_at_the_limit);
}

TEST(DamagedMessagesTest, AnyBytesGiveValidRowsOrAReadableDeadLetter) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"timestamp: at, columns: {a_b: 'DECIMAL(9,2)', a: VARCHAR, c: VARCHAR, at: TIMESTAMP_NS, week_start: "
       "DATE}",
       R"([{"a": {"b": -1.2345e1, "x": [true]}, "c": "\u00e9é", "at": 1709164800000}, {"at": "2024-02-29 01:02"}])"},
      {"parser: delimited, columns: {a: INTEGER, b: VARCHAR, c: DATE}", "1,\"é\"\"\",2024-02-29\n2,,"},
      {"parser: avro, schema: " + kAvroSchema + ", " + kAvroColumns, kAvroSale},
      {kPluginTable, kPayment}};
  test::Random random(6);
  for (const auto& [settings, intact] : cases) {
    const MessageTable table(settings);
    RowWriter writer(table.format());
    for (int trial = 0; trial < 5000; ++trial) {
      std::string bytes = intact;
      for (int edits = random.between(1, 3); edits > 0; --edits) {
        const char letter =
            random.percent(50) ? static_cast<char>(random.below(256)) : intact[random.below(intact.size())];
        bytes.replace(random.below(bytes.size() + 1), random.below(3), random.below(3), letter);
      }
      if (std::optional<std::string> reason = writer.write(message_of(bytes))) {
        ASSERT_EQ(writer.rows(), 0) << bytes;
        DeadLetter letter{.offset = trial, .reason = *reason};
        keep_message(letter, bytes, 20);
        ASSERT_EQ(parse_dead_letter(to_json_line(letter)).message, letter.message) << bytes;
      }
      for (const Column& column : writer.take()) {
        ASSERT_TRUE(column.type().id != TypeId::kVarchar ||
                    std::ranges::all_of(column.values<std::string_view>(), is_utf8))
            << bytes;
      }
    }
  }
}

}  // namespace
}  // namespace cubit::source
