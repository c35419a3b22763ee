#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Lists of one dimension as text: PostgreSQL's {a,"b c",NULL}, and cubit's [a, 'b,c', NULL].
namespace cubit::pg {

using Elements = std::vector<std::optional<std::string>>;

/// Reads either form. Throws Error(kInvalidText).
Elements parse_list(std::string_view text);

/// In PostgreSQL's form.
void append_array_text(std::string& out, const Elements& elements);

/// Text that cubit's SQL casts to a list of any type.
std::string list_text(const Elements& elements);

}  // namespace cubit::pg
