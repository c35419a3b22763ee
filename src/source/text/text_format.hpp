#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "source/files/format.hpp"
#include "sql/text/reading.hpp"

namespace cubit::source {

inline constexpr std::size_t kMaxColumns = 10'000;

/// The start of a text file.
struct Head {
  std::string text;  ///< In UTF-8, without a byte order mark.
  bool whole;        ///< Whether that is all of it.
};

/// How one text file is laid out.
struct TextLayout {
  sql::TextReading reading;        ///< With no fields yet.
  std::vector<std::string> names;  ///< The columns that its start shows.
  bool named = true;               ///< Whether the file itself names them.
};

/// What a column is called that has no name, by its position in a row.
std::string default_name(std::size_t position);

/// What CSV and JSON share: each file's start tells its layout, by which sql/text reads it.
class TextFormat : public Format {
 public:
  TextFormat(sql::Database& database, const Options& options) : database_(database), options_(options) {}

  TableSchema inspect(std::span<const Part> parts, Control& control) const final;
  std::string layout(const Part& part) const final;
  Scan scan(const Part& part, const std::vector<ColumnDefinition>& columns,
            const TableSchema& schema) const final;

 protected:
  /// Nothing if it takes more of the file to tell. The reading's `start` counts from that of the head.
  virtual std::optional<TextLayout> read_layout(const std::string& path, const Head& head) const = 0;

  /// Every column of `parts`, which have `layout`.
  virtual std::vector<std::string> all_names(std::span<const Part> parts, const TextLayout& layout,
                                             Control& control) const = 0;

  /// A scan with a value for each of `fields`: NULL for one that a CSV file lacks.
  static Scan scan_of(const TextLayout& layout, std::vector<sql::TextField> fields,
                      sql::JsonText json_text = sql::JsonText::kUnquoted);

  /// Whether the texts are JSON, whose rows each name their own columns.
  virtual bool is_json() const = 0;

  sql::Database& database_;
  const Options& options_;

 private:
  TextLayout layout_of(const Part& part) const;

  mutable std::mutex mutex_;
  mutable std::map<std::string, std::pair<std::string, TextLayout>> layouts_;  ///< With signatures, by path.
};

}  // namespace cubit::source
