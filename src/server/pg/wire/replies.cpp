#include "server/pg/wire/replies.hpp"

namespace cubit::pg {
namespace {

void put_report(std::string& out, Reply type, std::string_view severity, std::string_view state,
                std::string_view message, std::string_view routine = {}) {
  const auto field = [&](char code, std::string_view text) {
    if (!text.empty()) {
      put_string(out += code, text);
    }
  };
  put_reply(out, type, [&] {
    field('S', severity);
    field('V', severity);
    field('C', state);
    field('M', message);
    field('R', routine);
    out += '\0';
  });
}

}  // namespace

void put_reply(std::string& out, Reply type) {
  put_reply(out, type, [] {});
}

void put_complete(std::string& out, std::string_view tag) {
  put_reply(out, Reply::kCommandComplete, [&] { put_string(out, tag); });
}

void put_status(std::string& out, std::string_view name, std::string_view value) {
  put_reply(out, Reply::kParameterStatus, [&] {
    put_string(out, name);
    put_string(out, value);
  });
}

void put_warning(std::string& out, std::string_view message) {
  put_report(out, Reply::kNotice, "WARNING", state::kWarning, message);
}

void put_error(std::string& out, const std::exception& error, bool fatal) {
  // Drivers know by this routine's name that they should prepare the statement again.
  const bool is_stale = dynamic_cast<const StaleStatement*>(&error) != nullptr;
  put_report(out, Reply::kError, fatal ? "FATAL" : "ERROR", state_of(error), error.what(),
             is_stale ? "RevalidateCachedQuery" : "");
}

}  // namespace cubit::pg
