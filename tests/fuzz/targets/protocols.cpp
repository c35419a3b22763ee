#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/parse.hpp"
#include "fuzz/target.hpp"
#include "server/base64.hpp"
#include "server/http/reader.hpp"
#include "server/http/syntax.hpp"
#include "server/pg/language/translation.hpp"
#include "server/pg/session/prepared.hpp"
#include "server/pg/session/scram.hpp"
#include "server/pg/values/lists.hpp"
#include "server/pg/values/parameters.hpp"
#include "server/pg/values/types.hpp"
#include "sql/script.hpp"

namespace cubit::fuzz {
namespace {

/// A message's type and its body. The type 0 stands for a first message, and 'p' for two lines of SCRAM.
const Target kPostgresqlMessage("postgresql_message", [](std::string_view input) {
  const auto type = static_cast<char>(take_byte(input));
  if (type == '\0') {
    pg::parse_first_message(input);
  } else if (type == 'p') {
    pg::ScramExchange exchange("certificate");
    const std::string_view mechanism = take_line(input);
    const std::string first = exchange.start(mechanism, take_line(input), "salt", 4096);
    // The server's nonce is random, so a '~' stands for it.
    std::string last(input);
    if (const std::size_t mark = last.find('~'); mark != std::string::npos) {
      last.replace(mark, 1, first.substr(0, first.find(',')));
    }
    exchange.finish(last);
  } else {
    pg::require_message_type(type);
    pg::parse_message(type, input);
  }
});

/// A byte for the type, one for "binary" and "array", then a parameter's value.
const Target kPostgresqlValue("postgresql_value", [](std::string_view input) {
  const pg::ScalarType& type = pg::scalar_types()[take_byte(input) % pg::scalar_types().size()];
  const unsigned form = take_byte(input);
  pg::needs_type(input);
  pg::Elements elements;
  if (accepts([&] { elements = pg::parse_list(input); })) {
    std::string text;
    pg::append_array_text(text, elements);
    pg::Elements again;
    ensure(accepts([&] { again = pg::parse_list(text); }) && again == elements,
           "an array reads back the same");
  }
  pg::decode_parameter(input, (form & 2) != 0 ? type.array_oid : type.oid, (form & 1) != 0);
});

const Target kPostgresqlStatement("postgresql_statement", [](std::string_view input) {
  pg::Settings settings("ann", "shop", 1);
  const pg::Prepared statement(sql::tokens_of(input), {pg::oid::kInterval, pg::oid::kTextArray}, settings);
  if (statement.command.kind == pg::Command::Kind::kSet) {
    settings.set(statement.command.name, statement.command.value, statement.command.local);
  }
  for (const auto& [name, value] : statement.query->assignments) {
    settings.set(name, value, false);
  }
  settings.statement_timeout();
  settings.function_value("current_schema", true);
  settings.all();
});

const Target kHttpRequest("http_request", [](std::string_view input) {
  std::array<int, 2> ends{};
  ensure(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
         "cannot make a pair of sockets");
  net::Connection client(ends[0], "");
  net::Connection server(ends[1], "");
  client.flush(input.substr(0, http::kMaxHeadBytes));
  ::shutdown(ends[0], SHUT_WR);
  http::Request request;
  http::read_request(server, {1 << 20, std::chrono::minutes(1), [](const http::Request& /*head*/) {}},
                     request);
  request.cookie("session");
  http::accepts_gzip(request.header("Accept-Encoding"));
  server::from_base64(http::cut_at(request.header("Authorization"), ' ').second);
});

}  // namespace
}  // namespace cubit::fuzz
