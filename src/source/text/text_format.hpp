#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "source/files/format.hpp"

namespace cubit::source {

/// The start of a text file.
struct Head {
  std::string text;  ///< In UTF-8, without a byte order mark.
  bool whole;        ///< Whether that is all of it.
  bool had_mark = false;
};

/// How one text file is laid out.
struct TextLayout {
  std::string arguments;           ///< The reader's, but for its columns; each led by a comma.
  std::vector<std::string> names;  ///< The columns that its start shows.
  bool named = true;               ///< Whether the file itself names them.
  bool semicolons = false;  ///< Whether they separate its fields, as where the decimal mark is a comma.
  bool spaced = false;      ///< Whether its header has a space after each delimiter.
};

/// What CSV and JSON share: each file's start tells its layout, DuckDB splits it into texts, and those become
/// values by the rules of model/text/value.hpp.
class TextFormat : public Format {
 public:
  TextFormat(sql::Database& database, const Options& options) : database_(database), options_(options) {}

  TableSchema inspect(std::span<const Part> parts, Control& control) const final;
  std::string layout(const Part& part) const final;
  Scan scan(const Part& part, const std::vector<ColumnDefinition>& columns,
            const TableSchema& schema) const final;

 protected:
  /// Nothing if it takes more of the file to tell.
  virtual std::optional<TextLayout> read_layout(const std::string& path, const Head& head) const = 0;

  /// Every column of `parts`, which have `layout`.
  virtual std::vector<std::string> all_names(std::span<const Part> parts, const TextLayout& layout,
                                             Control& control) const = 0;

  /// A scan of the text of each of `names`; "NULL" for one that is not there. With `as_json`, the texts of a
  /// format that has strings are those of JSON, quotes and all.
  virtual Scan texts(const TextLayout& layout, std::span<const std::string> names, bool as_json) const = 0;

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
