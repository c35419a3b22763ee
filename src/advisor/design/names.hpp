#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/database.hpp"

namespace cubit::advisor {

/// Letters and digits in lower case, with one underscore for each run of anything else. All that is beyond
/// ASCII counts as a letter, and stays as it is. It ends with the letter that reaches `most_bytes`.
std::string simplified(std::string_view name, std::size_t most_bytes = SIZE_MAX);

/// Whether a number's name says that it labels something, so that its sum means nothing.
bool is_label(const std::string& column);

/// `wanted`, with a number after it if `taken` has it. The result is added to `taken`.
std::string claim_name(const std::string& wanted, std::vector<std::string>& taken);

/// Writes names as SQL: in quotes only if they need them.
class Identifiers {
 public:
  Identifiers(sql::Database& database, Control& control);

  std::string operator()(const std::string& name) const;
  std::string operator()(const std::string& table, const std::string& column) const {
    return (*this)(table) + '.' + (*this)(column);
  }

  /// A name that needs no quotes, after the last step of `path` that is no pattern.
  std::string table_for(const std::string& path) const;

 private:
  bool is_reserved(const std::string& name) const;

  std::vector<std::string> keywords_;
};

}  // namespace cubit::advisor
