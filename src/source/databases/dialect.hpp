#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/type.hpp"

/// All that cubit knows of a kind of database comes from its dialect file; docs/dialects.md has the format.
namespace cubit::source::databases {

using Blanks = std::vector<std::pair<std::string, std::string>>;

/// `pattern` with each `{name}` of `blanks` filled in, in one pass, so that braces in a value stay as they
/// are.
std::string fill(std::string_view pattern, const Blanks& blanks);

/// The same for `{}` alone.
std::string fill(std::string_view pattern, const std::string& value);

/// The group of types that a dialect treats alike: "integer", "text", ... Empty for a type that is in none.
std::string_view kind_of(Type type);

/// How the values of one kind are written, fetched and hashed.
struct KindRule {
  std::string literal;          ///< Empty if constants of this kind are not sent.
  std::string collated = "{}";  ///< Makes a literal compare by its bytes.
  std::string fetch = "{}";
  bool hex = false;    ///< Whether `fetch` gives hexadecimal.
  std::string mix;     ///< Adds a value to a row's checksum.
  std::string column;  ///< The type of the conformance test's columns; empty if it has none.
};

/// Which comparisons of the bare column hold wherever those of its value do, and so may use an index.
enum class Index : std::uint8_t { kNone, kEquality, kOrder };

/// How the columns of one of the database's types are read. `{}` stands for the column.
struct TypeRule {
  std::string match;
  std::string type;
  std::string read = "{}";
  std::string value;   ///< Compares and groups as cubit's own values do. Empty if nothing does.
  std::string unsure;  ///< True for the rows in which `value` may not.
  std::string scale;   ///< Of a decimal whose scale only its values tell.
  std::string longest;
  Index index = Index::kNone;
};

struct FunctionRule {
  std::string name;
  std::vector<std::string> operands;  ///< The kinds that each argument may have, and last the result.
  std::string sql;                    ///< Empty if it withdraws an inherited rule.
};

struct DatabaseDialect {
  std::string quoted(std::string_view identifier) const;
  const KindRule& rule_for(Type type) const;

  /// Nothing if the dialect has no literal for it. Text travels encoded, so it cannot end its quotes.
  std::optional<std::string> literal(Type type, const Value& value) const;

  /// The first rule that matches and gives a type that cubit has, with its `$1`, `$2`, ... filled in.
  std::optional<TypeRule> rule_for(const std::string& database_type) const;

  /// The SQL of the first rule that takes these operands, or null. An operand is its kind and, if it is
  /// constant text, that text in quotes.
  const std::string* function(std::string_view called,
                              std::span<const std::vector<std::string>> operands) const;

  /// Whether `product`, the name of a driver or of a database, is this dialect's.
  bool recognizes(const std::string& product) const;

  std::string name;
  bool tested = false;
  std::string products;
  std::string quotes = "\"\"";
  std::size_t greatest_scale = 38;

  std::vector<std::string> schemes;
  std::string client = "odbc";  ///< For URLs.
  std::vector<std::string> drivers;
  std::string port;
  std::map<std::string, std::string> url;         ///< The client's settings, from a URL's parts.
  std::map<std::string, std::string> parameters;  ///< The same from its parameters, which are in lower case.
  std::map<std::string, std::string> odbc;  ///< Settings that every ODBC string gets unless it has them.

  bool autocommit = false;
  std::vector<std::string> begin;
  std::string export_snapshot;
  std::string import_snapshot;

  std::string version_query;
  std::string tables_query;
  std::string columns_query;

  std::string limit;
  std::size_t page_rows = 0;  ///< 0 if the driver streams.
  std::string split_size;
  std::string split_before;

  std::string checksum_start;
  std::string checksum_finish;  ///< Empty if checksums are computed here.

  std::map<std::string, KindRule, std::less<>> kinds;
  std::vector<TypeRule> types;
  std::vector<FunctionRule> functions;
};

using DialectPtr = std::shared_ptr<const DatabaseDialect>;

/// The names of the dialects that come with the program.
std::vector<std::string> shipped_dialects();

/// The file of one of them. Throws UserError(kNotFound).
std::string_view shipped_dialect_text(std::string_view name);

/// A shipped dialect, or the file at a path that ends in .yaml or .yml. Throws UserError.
DialectPtr load_dialect(const std::string& name);

}  // namespace cubit::source::databases
