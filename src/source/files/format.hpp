#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "source/files/options.hpp"
#include "source/source.hpp"
#include "sql/files.hpp"

namespace cubit::source {

/// The keys of TableSchema::reading. They are stored, so they never change.
namespace reading {

inline const std::string kFormat = "format";
inline const std::string kMarkers = "markers";     ///< Present if the table had _SUCCESS files.
inline const std::string kNoHeader = "no header";  ///< The names of such a CSV's columns, one a line.

// Each of these is followed by a column's name.
inline const std::string kNullable = "nullable ";  ///< Present if files may lack it.
inline const std::string kAsText = "as text ";  ///< Present if Parquet has another type, converted as text.
inline const std::string kMark = "mark ";       ///< Its DecimalMark, as a number.
inline const std::string kDates = "dates ";     ///< The pattern of its dates.
inline const std::string kStray = "stray ";  ///< A value that makes it text, where most are numbers or dates.

}  // namespace reading

/// The column in which a reader gives each row's path.
inline const std::string kFileColumn = "__cubit_file";

/// The SQL that reads files of one layout.
struct Scan {
  /// The call of the reader on `parts`, with `more` arguments, each led by a comma.
  std::string from(std::span<const Part> parts, std::string_view more = {}) const;

  std::string function;
  std::string arguments;            ///< Each led by a comma.
  std::vector<std::string> values;  ///< An expression for each column.
  bool takes_sizes = false;         ///< Whether the reader is told how large each file is.
};

/// Parquet, CSV or JSON. Any thread may call any method.
class Format {
 public:
  virtual ~Format() = default;

  /// The columns that `parts` have between them. A declared column has its declared type.
  virtual TableSchema inspect(std::span<const Part> parts, Control& control) const = 0;

  /// Equal for the files that one Scan can read.
  virtual std::string layout(const Part& part) const = 0;

  /// Reads `columns`, of `schema`, from files laid out as `part` is.
  virtual Scan scan(const Part& part, const std::vector<ColumnDefinition>& columns,
                    const TableSchema& schema) const = 0;
};

/// Both arguments must outlive the format.
std::unique_ptr<Format> make_parquet_format(sql::Database& database, const Options& options);
std::unique_ptr<Format> make_csv_format(sql::Database& database, const Options& options);
std::unique_ptr<Format> make_json_format(sql::Database& database, const Options& options);

/// `name` is as Options::format has it.
std::unique_ptr<Format> make_format(const std::string& name, sql::Database& database, const Options& options);

/// The name of a file's format, going by its first bytes.
std::string detect_format(sql::Database& database, const std::string& path);

/// How the text of `column` is written.
Spelling spelling_of(const std::string& column, const Options& options, const TableSchema& schema);

/// SQL for the value of `column`, given SQL for its text.
std::string from_text(const std::string& text, const ColumnDefinition& column, const Options& options,
                      const TableSchema& schema);

/// "['a', 'b']".
std::string list_sql(std::span<const std::string> texts);
std::string paths_sql(std::span<const Part> parts);

}  // namespace cubit::source
