// Files of many blocks, which several threads read.

#include <fstream>
#include <nlohmann/json.hpp>

#include "source/table_files.hpp"
#include "support/random.hpp"

namespace cubit {
namespace {

class TextBlocksTest : public test::TableFiles {
 protected:
  static constexpr std::size_t kFileBytes = 1'500'000;

  /// Made of all that a reader may take for the end of a field or row.
  std::string awkward_text(bool one_line = false) {
    std::string text = "x";
    for (int count = random_.percent(1) ? 300 : random_.below(8); count > 0; --count) {
      const char* piece =
          one_line ? random_.pick({"a", "\"", " ", "é", "\\"})
                   : random_.pick({"a", "\"", ",", "|", "\n", "\r\n", "\r", " ", "é", "\\", "}\n{"});
      text.insert(random_.percent(50) && !one_line ? 0 : text.size(), piece);
    }
    return text;
  }

  /// The columns are n, which counts the rows, and t.
  void expect_texts(const std::vector<std::string>& texts) {
    const sql::Result result = database_.query(select(), control_);
    ASSERT_EQ(result.row_count(), texts.size());
    for (std::size_t row = 0; row < texts.size(); ++row) {
      ASSERT_EQ(result.values[0].values<std::int64_t>()[row], static_cast<std::int64_t>(row));
      ASSERT_EQ(result.values[1].values<std::string_view>()[row], texts[row]);
    }
  }

  test::Random random_{1};
};

TEST_F(TextBlocksTest, CsvRowsComeWholeAndInOrderWhateverTheirFieldsHold) {
  for (const auto& [delimiter, escape] :
       {std::pair(",", '"'), std::pair("||", '"'), std::pair(",", '\\'), std::pair("\t", '"')}) {
    SCOPED_TRACE(fmt::format("{} {}", delimiter, escape));
    std::string file = fmt::format("n{}t\n", delimiter);
    std::vector<std::string> texts;
    while (file.size() < kFileBytes) {
      const bool quoted = random_.percent(70);
      file += std::to_string(texts.size()) + delimiter + (!quoted ? "" : random_.pick({"\"", "\"", " \""}));
      for (const char letter : texts.emplace_back(awkward_text(!quoted))) {
        file.append(quoted && (letter == '"' || letter == escape) ? 1 : 0, escape) += letter;
      }
      file.append(!quoted ? "" : random_.pick({"\"", "\"", "\" "}))
          .append(random_.pick({"\n", "\r\n", "\r"}));
    }
    write("a.csv", file);
    apply(fmt::format("delimiter: '{}', escape: '{}'", delimiter, escape));
    expect_texts(texts);
  }
}

TEST_F(TextBlocksTest, JsonRowsComeWholeAndInOrderWhateverTheirLayout) {
  for (const auto& [between, indent] :
       {std::pair("\n", -1), std::pair("\r\n", 0), std::pair("", -1), std::pair(",", 1)}) {
    SCOPED_TRACE(fmt::format("{} {}", between, indent));
    std::string file;
    std::vector<std::string> texts;
    while (file.size() < kFileBytes) {
      nlohmann::json row = {{"n", texts.size()}};
      row["t"] = texts.emplace_back(awkward_text());
      if (random_.percent(20)) {
        row["z"] = nlohmann::json::array({{{"t", awkward_text()}}, {{"n", 1.5}}});
      }
      file += (file.empty() ? "" : between) + row.dump(indent, ' ', random_.percent(50));
    }
    write("a.json", indent == 1 ? '[' + file + "]\n" : file);
    apply();
    expect_texts(texts);
  }
}

TEST_F(TextBlocksTest, WhatDuckDbWritesIsReadBackAsItWas) {
  const std::string rows = R"(
      SELECT hash(i)::HUGEINT - 5000000000000000000 AS big, (hash(i, 1) % 2000000)::BIGINT - 1000000 AS n,
          (n / 100)::DECIMAL(12, 2) AS price, n / 7 * 10.0 ** (i % 40 - 20) AS ratio,
          nullif(i % 3, 2) = 1 AS flag, DATE '1900-01-01' + (hash(i, 2) % 80000)::INT AS day,
          day + to_microseconds(abs(n) * 86000) AS moment,
          nullif(translate(left(hash(i, 3)::VARCHAR, i % 19), '12345678', '", é\}' || chr(10) || chr(13)), '') AS t
      FROM range(12000) r(i))";
  for (const auto& [written, read] :
       {std::pair("FORMAT csv", ""), std::pair("FORMAT csv, FORCE_QUOTE *, COMPRESSION gzip", ""),
        std::pair(R"(FORMAT csv, DELIMITER '|', ESCAPE '\')", R"(escape: '\',)"),
        std::pair("FORMAT json", ""), std::pair("FORMAT json, ARRAY true, COMPRESSION zstd", "")}) {
    SCOPED_TRACE(written);
    copy("a", rows, written);
    apply(std::string(read) + "columns: {price: 'DECIMAL(12,2)', ratio: DOUBLE}");
    EXPECT_EQ(query(fmt::format(
                  "SELECT count(*) FROM (({0}) EXCEPT ALL ({1})) UNION ALL SELECT count(*) FROM ({1})", rows,
                  select())),
              "0; 12000");
  }
}

TEST_F(TextBlocksTest, FilesOfAnySizeAndCompressionComeInOrder) {
  for (const std::string compression : {"none", "gzip", "zstd"}) {
    std::filesystem::remove_all(folder_.file("t"));
    int first = 0;
    for (const int count : {60'000, 10, 0, 30'000, 5, 50'000}) {
      copy(fmt::format("{:06}-{}", first + count, count == 0),
           fmt::format("SELECT i AS n, 'text' AS t FROM range({}, {}) r(i)", first, first + count),
           "FORMAT csv, COMPRESSION " + compression);
      first += count;
    }
    apply();
    expect_texts(std::vector<std::string>(first, "text"));
  }
}

TEST_F(TextBlocksTest, GzipFilesThatWereJoinedReadAsOne) {
  std::string joined;
  for (const char* header : {"true", "false"}) {
    const std::string path =
        copy("a", "SELECT 1 AS n", fmt::format("FORMAT csv, COMPRESSION gzip, HEADER {}", header));
    std::ifstream file(path);
    joined.append(std::istreambuf_iterator<char>(file), {});
  }
  write("a", joined + std::string(100, '\0'));
  apply();
  EXPECT_EQ(rows(), "1; 1");

  // Each with a name and a comment in its header, some of which lie across the ends of reads.
  const std::string last = joined.substr(joined.rfind("\x1F\x8B"));
  const std::string named = last.substr(0, 3) + '\x18' + last.substr(4, 6) + std::string(300, 'n') + '\0' +
                            std::string(300, 'c') + '\0' + last.substr(10);
  for (int count = 0; count < 998; ++count) {
    joined += named;
  }
  write("a", joined);
  EXPECT_EQ(query("SELECT sum(n) FROM (" + select() + ')'), "1000");
  write("a", joined + "1\n");
  expect_reading_fails("damaged");
}

TEST_F(TextBlocksTest, ZstdMayStartWithASkippedFrameAndItsWindowHasALimit) {
  using namespace std::string_literals;
  const auto frame = [](char window) { return "\x28\xB5\x2F\xFD\0"s + window + "\x21\0\0n\n1\n"s; };
  write("a", "\x50\x2A\x4D\x18\4\0\0\0size"s + frame('\x88'));
  apply();
  EXPECT_EQ(rows(), "1");
  write("a", frame('\x90'));
  expect_reading_fails("window over the limit");
}

TEST_F(TextBlocksTest, AFaultIsNamedByItsLineFarIntoAFile) {
  std::string file = "n,t\r\n";
  for (int row = 0; row < 100'000; ++row) {
    file += "1,\"a\nb\"\r\n";
  }
  write("a.csv", file + "2\n");
  expect_apply_fails("a.csv, line 200002 ('2'): the row has fewer fields");
}

}  // namespace
}  // namespace cubit
