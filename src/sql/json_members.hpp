#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Cuts up JSON that DuckDB's reader has already found valid. Its own conversion passes numbers through a
/// double, and no library keeps their text while also taking the NaN and Infinity that people's files have.
namespace cubit::sql {

/// The members of one object, each key and value just as it is written.
class JsonMembers {
 public:
  struct Member {
    std::string_view key;
    std::string_view value;
  };

  /// `object` starts with its brace.
  explicit JsonMembers(std::string_view object) : rest_(object.substr(1)) {}

  std::optional<Member> next();

 private:
  std::string_view take_value();

  std::string_view rest_;
};

/// The text of a JSON string, as a view of `quoted` or of `scratch`.
std::string_view unquoted(std::string_view quoted, std::string& scratch);

/// An object or array without its white space, in `scratch`.
std::string_view compacted(std::string_view json, std::string& scratch);

}  // namespace cubit::sql
