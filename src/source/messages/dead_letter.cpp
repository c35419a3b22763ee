#include "source/messages/dead_letter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <boost/algorithm/hex.hpp>
#include "model/text/encoding.hpp"
#include "source/messages/parser.hpp"

namespace cubit::source {

using Json = nlohmann::ordered_json;

void keep_message(DeadLetter& letter, std::string_view bytes, std::size_t max_bytes) {
  const std::string_view kept = bytes.substr(0, max_bytes);
  letter.is_cut = kept.size() < bytes.size();
  letter.is_hex = !is_utf8(bytes);
  if (!letter.is_hex) {
    letter.message = letter.is_cut ? to_utf8(kept, "UTF-8") : kept;
    return;
  }
  boost::algorithm::hex_lower(kept, std::back_inserter(letter.message));
}

std::string to_json_line(const DeadLetter& letter) {
  const Json line = {{"partition", letter.partition}, {"offset", letter.offset},
                     {"timestamp", letter.timestamp}, {"reason", letter.reason},
                     {"message", letter.message},     {"hex", letter.is_hex},
                     {"cut", letter.is_cut}};
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

DeadLetter parse_dead_letter(std::string_view text) {
  try {
    const Json line = Json::parse(text);
    return {line.at("partition"), line.at("offset"), line.at("timestamp"), line.at("reason"),
            line.at("message"),   line.at("hex"),    line.at("cut")};
  } catch (const Json::exception& error) {
    throw UserError(ErrorCode::kCorrupt, "A file of dead letters is damaged ({}). Restore a backup.",
                    error.what());
  }
}

}  // namespace cubit::source
