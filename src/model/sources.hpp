#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/definition.hpp"

/// The settings of sources, and the secrets in them.
///
/// A setting may refer to a secret as `${NAME}`, a variable of the environment, or `${file:PATH}`; `$${` is a
/// plain `${`. Definitions keep the reference. A secret that is written out is the value of a setting with a
/// name like `password`, or the password in a URL or connection string.
namespace cubit {

enum class SourceKind : std::uint8_t { kDatabase, kKafka, kHive };

/// By the setting that has its address: `url`, `kafka` or `hive`. Throws kInvalidDefinition unless it has
/// one.
SourceKind kind_of(const SourceDefinition& source);

/// "database", "kafka" or "hive".
std::string_view name_of(SourceKind kind);

/// Null if there is none of that name, in any letter case.
const SourceDefinition* find_source(const std::vector<SourceDefinition>& sources, std::string_view name);

inline constexpr std::string_view kMaskedSecret = "********";

/// With kMaskedSecret for each secret that is written out. Whatever shows a source shows this.
SourceDefinition masked(SourceDefinition source);

/// `written`, with each masked secret taken from `stored`, which may be null. Throws kInvalidDefinition if
/// that lacks it.
SourceDefinition unmasked(SourceDefinition written, const SourceDefinition* stored);

/// `setting`, with the paths of its `${file:PATH}` made absolute from the folder of the file that it is in.
/// Throws kInvalidDefinition for a malformed reference.
Text with_absolute_references(Text setting);

/// A source's settings with their references replaced. Make one only to connect.
class SourceSettings {
 public:
  /// Throws UserError(kBadSource) if a variable is not set or a file cannot be read.
  explicit SourceSettings(const SourceDefinition& source);

  const std::map<std::string, std::string>& all() const { return values_; }
  std::optional<std::string> find(const std::string& key) const;

  /// `message` with every secret masked. Pass whatever a driver says through this.
  std::string redact(std::string message) const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> secrets_;  ///< Longest first.
};

}  // namespace cubit
