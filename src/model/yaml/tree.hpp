#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/definition.hpp"

namespace cubit::yaml {

inline constexpr std::size_t kMaxBytes = 16 << 20;

/// A YAML value with its aliases and merge keys expanded.
struct Node {
  enum class Kind { kNothing, kScalar, kList, kMap };

  Kind kind = Kind::kNothing;
  Text value;                  ///< The place of any node; the text of a scalar.
  Text key;                    ///< If it is an entry of a map. No two are equal, ignoring case.
  std::vector<Node> children;  ///< A list's items or a map's entries.
};

/// The text of a file, cut just after `kMaxBytes`.
std::string read_file(const std::string& path);

/// Parses one document, within limits on its size, nesting and aliases.
Node parse(std::string_view text, const std::string& file);

}  // namespace cubit::yaml
