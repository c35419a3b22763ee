#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/query_service.hpp"
#include "server/api/call.hpp"
#include "server/results/writers.hpp"

/// What the routes about queries share.
namespace cubit::server {

inline engine::QueryService& queries_of(Call& call) { return call.engine().core().queries(); }

inline engine::QueryOptions query_options_of(Call& call) {
  return {.project = call.project(), .caller = call.shared_caller()};
}

/// Refuses a negative number.
inline std::uint64_t count_or(std::optional<std::int64_t> count, std::string_view name,
                              std::uint64_t otherwise) {
  if (count.value_or(0) < 0) {
    throw UserError(ErrorCode::kInvalidArgument, "'{}' cannot be negative.", name);
  }
  return count ? static_cast<std::uint64_t>(*count) : otherwise;
}

/// Streams a result into a response.
class ResponseOutput final : public results::Output {
 public:
  ResponseOutput(http::Response& response, std::string_view content_type) : response_(response) {
    constexpr std::size_t kUsualResultBytes = 4096;
    response.set_content_type(content_type);
    response.body().reserve(kUsualResultBytes);
  }

  std::string& text() override { return response_.body(); }
  void flush() override { response_.flush(); }

 private:
  http::Response& response_;
};

/// Answers with a statement's rows as a CSV file that is safe to open in a spreadsheet.
void reply_csv(Call& call, const std::string& sql, const engine::QueryOptions& options,
               std::uint64_t max_rows);

}  // namespace cubit::server
