#include "server/pg/session/prepared.hpp"

#include <algorithm>
#include "sql/script.hpp"

namespace cubit::pg {

Prepared::Prepared(TokenSpan statement, std::vector<Oid> declared, const Settings& settings) {
  TokenCursor tokens(statement);
  command = parse_command(tokens);
  std::ranges::replace(declared, oid::kUnknown, Oid{0});
  query = std::make_shared<Translation>(translate(tokens.rest(), std::move(declared), settings));
  if (query->reads_settings) {
    written = text_of(tokens.rest());
  }
}

void Prepared::follow(const Settings& settings) {
  if (query->reads_settings) {
    query =
        std::make_shared<Translation>(translate(sql::tokens_of(written), query->parameter_types, settings));
  }
}

bool Prepared::returns_rows() const {
  using enum Command::Kind;
  return command.kind == kQuery || command.kind == kExplain || command.kind == kShow ||
         command.kind == kFetch;
}

std::size_t Prepared::bytes() const {
  return sizeof(Prepared) + sizeof(Translation) + query->sql.text.size() + written.size() +
         command.name.size() + command.value.value_or("").size() +
         (query->parameter_types.size() * 2 * sizeof(Oid));
}

std::size_t Portal::bytes() const {
  std::size_t total = statement->bytes();
  for (const sql::Parameter& parameter : parameters) {
    const auto* const text = std::get_if<std::string>(&parameter.value);
    total += sizeof(parameter) + (text == nullptr ? 0 : text->size());
  }
  return total;
}

}  // namespace cubit::pg
