#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace cubit::kylin {

/// The error for a fault in one object of a backup.
template <class... Args>
UserError fault(fmt::format_string<Args...> message, Args&&... args) {
  return {ErrorCode::kInvalidDefinition, message, std::forward<Args>(args)...};
}

/// A value in one of Kylin's files, read as loosely as Kylin writes: what is absent or null is empty, and a
/// number may be in quotes. A value of the wrong kind is a `fault` that names its key.
class Json {
 public:
  Json() = default;

  /// Placeholders such as %default_engine_type% are read as null.
  static Json parse(std::string_view text);
  static Json read_file(const std::string& path);

  Json operator[](const std::string& key) const;

  /// Whether it is absent, null, "", [] or {}.
  bool empty() const;

  std::string text() const;

  /// The text in upper case, as Kylin keeps names.
  std::string name() const;

  std::int64_t number(std::int64_t otherwise = 0) const;
  std::vector<Json> items() const;
  std::vector<std::string> keys() const;

 private:
  Json(std::shared_ptr<const nlohmann::json> value, std::string key)
      : value_(std::move(value)), key_(std::move(key)) {}

  std::shared_ptr<const nlohmann::json> value_;  ///< Keeps the whole document alive.
  std::string key_;
};

}  // namespace cubit::kylin
