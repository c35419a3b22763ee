#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::pg {

struct Setting {
  std::string name;  ///< As PostgreSQL spells it.
  std::string value;
  bool is_reported = false;  ///< Clients are told its value without asking.
  bool is_fixed = false;
};

/// Who a session is, and what SET and SHOW work on. Names are in lower case.
///
/// A setting that could change answers has one value, the one that cubit follows, and refuses any other.
/// So what SHOW says is always true.
class Settings {
 public:
  /// What a transaction saves, and a rollback restores.
  struct Values {
    /// About how much memory they take.
    std::size_t bytes() const;

    std::map<std::string, std::string, std::less<>> session;
    std::map<std::string, std::string, std::less<>> local;  ///< Until the transaction ends.
  };

  Settings(std::string user, std::string database, std::int32_t process);

  const std::string& user() const { return user_; }
  const std::string& database() const { return database_; }

  bool has(std::string_view name) const;

  /// Throws Error(kUnknownObject).
  Setting get(std::string_view name) const;
  std::vector<Setting> all() const;

  /// Without a value, goes back to the one that the session started with. Returns a warning, or nothing.
  /// Throws Error for a value that cubit would not follow.
  std::string set(const std::string& name, const std::optional<std::string>& value, bool local);

  /// Makes today's values those that RESET goes back to.
  void keep_as_initial() { initial_ = values_; }
  void reset_all() { values_ = initial_; }
  Values& values() { return values_; }

  std::string_view application_name() const;

  /// 0 for none.
  std::chrono::milliseconds statement_timeout() const;

  /// The schemas that a value of search_path names.
  static std::vector<std::string> schemas_in(std::string_view search_path);

  /// As SQL, the value of version(), current_user and their like; nothing for any other word.
  std::optional<std::string> function_value(std::string_view word, bool is_called) const;

 private:
  const std::string* changed(std::string_view name) const;

  std::string user_;
  std::string database_;
  std::int32_t process_;
  Values values_;
  Values initial_;
};

}  // namespace cubit::pg
