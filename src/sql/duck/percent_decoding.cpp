#include "sql/percent_decoding.hpp"

#include "base/error.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

std::string percent_decoded(std::string_view text, bool plus_is_space) {
  try {
    return duckdb::StringUtil::URLDecode(std::string(text), plus_is_space);
  } catch (const duckdb::Exception&) {
    throw UserError(ErrorCode::kInvalidArgument, "The address is not percent-encoded UTF-8. Encode it so.");
  }
}

}  // namespace cubit::sql
