#include "fuzz/target.hpp"
#include "model/yaml.hpp"
#include "source/source.hpp"
#include "sql/text/splitter.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::fuzz {
namespace {

sql::TextReading reading_of(unsigned choice) {
  sql::TextReading reading{.fields = {{"a", 0}, {"b", 1}}};
  if (choice % 2 == 0) {
    const sql::CsvDialect dialect{(choice & 2) != 0 ? "<>" : ",", (choice & 4) != 0 ? "" : "\"",
                                  (choice & 8) != 0 ? "\\" : "\""};
    reading.csv = {dialect, 1, 2, 3, (choice & 16) != 0, (choice & 32) != 0};
  } else {
    reading.json_text = (choice & 2) != 0 ? sql::JsonText::kQuoted : sql::JsonText::kUnquoted;
  }
  return reading;
}

/// Every text of `blocks`, or nothing if a row is refused.
std::optional<std::vector<std::string>> texts_of(sql::Splitter& splitter,
                                                 std::initializer_list<std::string_view> blocks) try {
  std::vector<std::string> texts;
  for (const std::string_view text : blocks) {
    sql::TextBlock block;
    block.text.reserve(1);
    block.text.append(text);
    splitter.start(block);
    while (const std::size_t rows = splitter.split()) {
      for (std::size_t row = 0; row < rows; ++row) {
        for (const std::string_view field : {splitter.texts(0)[row], splitter.texts(1)[row]}) {
          texts.push_back(field.data() == nullptr ? "" : '=' + std::string(field));
        }
      }
    }
  }
  return texts;
} catch (const sql::BadRow&) {
  return std::nullopt;
}

const Target kTextBlocks("text_blocks", [](std::string_view input) {
  constexpr std::size_t kLongBlock = 5000;
  const sql::TextReading reading = reading_of(take_byte(input));
  const std::size_t unread = take_byte(input);
  // Only in a long block is the search for a cut begun in the middle.
  std::string text(input);
  while (!input.empty() && unread % 2 == 1 && text.size() < kLongBlock) {
    text += input;
  }
  const std::string_view whole = text;
  const auto splitter = sql::make_splitter(reading, std::array<std::size_t, 2>{0, 1});
  const std::size_t cut = splitter->cut(whole.substr(0, whole.size() - std::min(unread, whole.size())));
  ensure(texts_of(*splitter, {whole}) == texts_of(*splitter, {whole.substr(0, cut), whole.substr(cut)}),
         "a cut changes no row");
});

const Target kTextTable("text_table", [](std::string_view input) {
  static const test::TemporaryFolder kFolder;
  static sql::Database database{sql::DatabaseOptions{}};
  constexpr std::array kOptions = {
      "format: csv", "format: json", "format: csv, header: false, keep_empty_rows: true",
      "format: csv, encoding: utf-16", "format: csv, encoding: windows-1252, skip: 1, null_string: '-'"};
  const std::string yaml =
      fmt::format("tables: {{t: {{path: rows, {}}}}}", kOptions[take_byte(input) % kOptions.size()]);
  kFolder.write("rows", input);
  const TableDefinition table = parse_yaml(yaml, kFolder.file("project.yaml")).tables.front();
  Control control;
  const auto rows = source::open_source(database, table, source::inspect_table(database, table, control));
  database.query(rows->select(rows->list().parts, "", control), control);
});

}  // namespace
}  // namespace cubit::fuzz
