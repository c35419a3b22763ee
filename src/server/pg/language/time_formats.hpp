#pragma once

#include <string>
#include <string_view>

/// PostgreSQL's templates for dates and times, such as 'YYYY-MM-DD', in cubit's SQL. Both functions take the
/// SQL of a value and give SQL, and throw Error(kUnsupported) for a template that they cannot follow exactly.
namespace cubit::pg {

/// What to_char gives.
std::string formatted_time(std::string_view time, std::string_view pattern);

/// What to_timestamp gives, as a TIMESTAMP.
std::string parsed_time(std::string_view text, std::string_view pattern);

}  // namespace cubit::pg
