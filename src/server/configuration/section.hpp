#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/yaml/tree.hpp"

namespace cubit::server {

/// One map of the configuration file. Each `read` leaves its setting alone if the key is absent, and throws
/// UserError, with the line, if the value is wrong. A key that nothing reads is refused.
class Section {
 public:
  using Reader = std::function<void(Section&)>;

  /// Has `reader` read `node`. `folder` is where relative paths start.
  static void read_all(const yaml::Node& node, const std::string& folder, const Reader& reader);

  /// Does nothing if the key is absent.
  void section(std::string_view key, const Reader& reader);

  /// For a map whose keys are the user's, such as names of projects.
  std::vector<std::string> keys() const;

  /// Refuses the section, with `message`, unless `holds`.
  void require(bool holds, std::string_view message) const;

  /// ${NAME} stands for an environment variable, which is the way to give a secret.
  void read(std::string_view key, std::string& setting);
  void read(std::string_view key, std::vector<std::string>& setting);
  void read_path(std::string_view key, std::string& setting);
  void read(std::string_view key, bool& setting);

  template <std::unsigned_integral Number>
  void read(std::string_view key, Number& setting) {
    setting = static_cast<Number>(number(key, setting, std::numeric_limits<Number>::max()));
  }

  /// "250ms", "30s", "5m", "8h" or "7d".
  void read(std::string_view key, std::chrono::milliseconds& setting);
  void read(std::string_view key, std::chrono::seconds& setting);

  /// "512MB".
  void read_bytes(std::string_view key, std::uint64_t& setting);

  /// `names` spells the enumeration's values, in order.
  template <class Enumeration>
  void read_choice(std::string_view key, Enumeration& setting, const std::vector<std::string>& names) {
    setting = static_cast<Enumeration>(choice(key, static_cast<std::size_t>(setting), names));
  }

 private:
  Section(const yaml::Node& node, const std::string& folder) : node_(node), folder_(folder) {}

  const yaml::Node* find(std::string_view key);
  std::optional<Text> scalar(std::string_view key);
  std::uint64_t number(std::string_view key, std::uint64_t otherwise, std::uint64_t greatest);
  std::size_t choice(std::string_view key, std::size_t otherwise, const std::vector<std::string>& names);

  const yaml::Node& node_;
  const std::string& folder_;
  std::vector<std::string> known_keys_;
};

}  // namespace cubit::server
