#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "source/messages/parser.hpp"

namespace cubit::source {

struct Delimiters {
  std::string delimiter = ",";
  std::string quote = "\"";  ///< One character, which is doubled inside quotes; or none.
  std::optional<std::string> null_string;
};

/// Gives `take` the fields of each line that is not blank. One without quotes is NULL if it is empty or the
/// null string. Throws BadMessage.
void split_delimited(std::string_view text, const Delimiters& delimiters,
                     const std::function<void(std::span<const FieldValue>)>& take);

}  // namespace cubit::source
