#include "base/parse.hpp"
#include "fuzz/target.hpp"
#include "model/text/encoding.hpp"
#include "model/yaml.hpp"
#include "source/messages/dead_letter.hpp"
#include "source/messages/row_writer.hpp"
#include "source/messages/suggest.hpp"

namespace cubit::fuzz {
namespace {

TableDefinition streaming_table(std::string_view settings) {
  constexpr std::string_view kColumns =
      "id: BIGINT, note: VARCHAR, at: TIMESTAMP, price: 'DECIMAL(9,2)', buyer_tier: VARCHAR, tags: VARCHAR, "
      "day: DATE, clock: TIME, paid: BOOLEAN, share: FLOAT, small: UTINYINT, huge: HUGEINT, week_start: DATE";
  const std::string yaml =
      fmt::format("tables: {{t: {{source: bus, {}, columns: {{{}}}}}}}", settings, kColumns);
  return parse_yaml(yaml, "project.yaml").tables.front();
}

void read_message(const source::MessageFormat& format, std::string_view bytes) {
  const source::Message message{bytes.data(), bytes.size(), "key", 3, 0, 17, 1'706'689'815'250};
  source::RowWriter writer(format);
  std::optional<std::string> reason;
  ensure(accepts([&] { reason = writer.write(message); }), "no message stops a stream");
  source::suggest_columns(format, {&message, 1});
  if (reason) {
    ensure(writer.rows() == 0, "a bad message gives no rows");
    source::DeadLetter letter{.reason = *reason};
    source::keep_message(letter, bytes, 100);
    ensure(source::parse_dead_letter(source::to_json_line(letter)).message == letter.message,
           "a dead letter keeps its message");
    throw UserError(ErrorCode::kBadSource, "{}", *reason);
  }
  for (const Column& column : writer.take()) {
    for (std::size_t row = 0; column.type().id == TypeId::kVarchar && row < column.size(); ++row) {
      ensure(column.is_null(row) || is_utf8(column.values<std::string_view>()[row]), "text is UTF-8");
    }
  }
}

const Target kJsonMessage("json_message", [](std::string_view input) {
  static const TableDefinition kTable = streaming_table("timestamp: at");
  static const source::MessageFormat kFormat(kTable, source::declared_columns(kTable), {});
  read_message(kFormat, input);
});

const Target kDelimitedMessage("delimited_message", [](std::string_view input) {
  static const TableDefinition kTable = streaming_table("parser: delimited, timestamp: at");
  static const source::MessageFormat kFormat(kTable, source::declared_columns(kTable), {});
  read_message(kFormat, input);
});

/// A line with the schema, then a message.
const Target kAvroMessage("avro_message", [](std::string_view input) {
  static const TableDefinition kTable = streaming_table("parser: avro, schema: given");
  const source::MessageFormat format(kTable, source::declared_columns(kTable),
                                     {{"", std::string(take_line(input))}});
  read_message(format, input);
});

}  // namespace
}  // namespace cubit::fuzz
