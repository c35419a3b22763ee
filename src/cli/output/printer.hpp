#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/output/format.hpp"
#include "sql/result.hpp"

namespace cubit::cli {

/// Writes one result to standard output as its rows come. A short one is written only by `finish`, so a
/// statement that fails prints nothing.
class Printer : public sql::ResultSink {
 public:
  /// `more_json` is `,"key":value` for each further member of a JSON result.
  virtual void finish(std::string_view more_json) = 0;
};

/// JSON is one line: {"columns": [{"name", "type"}], "rows": [[...]], ...}.
std::unique_ptr<Printer> make_printer(Format format);

/// Rows about cubes, segments or jobs.
class Listing {
 public:
  struct Heading {
    std::string name;
    TypeId type = TypeId::kVarchar;
  };

  explicit Listing(const std::vector<Heading>& headings);
  void add(const std::vector<Value>& row);

  /// As a result, but JSON is an array of objects.
  void print(Format format) &&;

 private:
  std::vector<sql::ResultColumn> columns_;
  std::vector<Column> values_;
};

inline Value number(std::uint64_t count) { return static_cast<std::int64_t>(count); }
inline Value flag(bool is_set) { return number(is_set ? 1 : 0); }

/// NULL if it is empty.
inline Value text_or_null(std::string text) { return text.empty() ? Value() : Value(std::move(text)); }

}  // namespace cubit::cli
