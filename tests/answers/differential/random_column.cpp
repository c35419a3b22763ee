#include "answers/differential/random_column.hpp"

#include <fmt/core.h>

namespace cubit::test {
namespace {

std::vector<Domain> key_domains() {
  return {
      {"INTEGER", Kind::kInteger, "$"},
      {"INTEGER", Kind::kInteger, "$ * 7 - 50", {"-2147483648", "2147483647"}},
      {"BIGINT", Kind::kInteger, "($ - 3) * 1000000007", {"-9223372036854775808", "9223372036854775807"}},
      {"DECIMAL(9,2)", Kind::kFraction, "($ - 4) * 0.25", {"9999999.99"}},
      {"VARCHAR", Kind::kText, "'v' || $", {"''", "' '", "'NULL'", "'Élan'", "'it''s'", "'v1%'"}},
      {"VARCHAR", Kind::kText, "'a long common prefix ' || md5($::VARCHAR)"},
      {"DATE", Kind::kDate, "DATE '2019-12-20' + ($ * 3)::INTEGER", {"'1969-12-31'", "'0001-01-01'"}},
      {"UUID", Kind::kOther, "md5($::VARCHAR)"},
  };
}

std::vector<Domain> other_domains() {
  return {
      {"BOOLEAN", Kind::kBoolean, "$ % 2 = 0"},
      {"TINYINT", Kind::kInteger, "$ % 100 - 3", {"-128", "127"}},
      {"SMALLINT", Kind::kInteger, "$ % 30000"},
      {"UINTEGER", Kind::kInteger, "$ * 3", {"4294967295"}},
      {"UBIGINT", Kind::kInteger, "$::HUGEINT * 100000000000001", {"18446744073709551615"}},
      {"DECIMAL(30,4)", Kind::kFraction, "($ - 2) * 100000000000000000.0625"},
      {"FLOAT", Kind::kFraction, "$ / 2"},
      {"DOUBLE", Kind::kFraction, "($ - 8) / 4", {"'nan'", "'inf'", "'-inf'"}},
      {"TIME", Kind::kOther, "TIME '00:00:00' + to_milliseconds($ * 977001)"},
      {"TIMESTAMP", Kind::kTimestamp, "make_timestamp(($ - 2) * 4000000001)"},
      {"TIMESTAMPTZ", Kind::kOther, "make_timestamp(1700000000000000 + $ * 1800000000)"},
  };
}

std::vector<Domain> amount_domains() {
  return {
      {"INTEGER", Kind::kInteger, "$"},
      {"SMALLINT", Kind::kInteger, "$ - 100"},
      {"BIGINT", Kind::kInteger, "($ - 20) * 100003"},
      {"DECIMAL(8,2)", Kind::kFraction, "($ - 10) * 0.37"},
      {"DOUBLE", Kind::kFraction, "($ - 30) / 8"},
  };
}

std::string random_rank(Random& random, int values) {
  switch (random.below(5)) {
    case 0:
      return fmt::format("floor(pow({}, $ % 100000 / 100000))::BIGINT - 1", values + 1);
    case 1:
      return fmt::format("i // {} % {}", random.pick({1, 7, 300, 5000}), values);
    default:
      return fmt::format("$ % {}", values);
  }
}

std::string noise(int salt) { return fmt::format("(hash(i * 1000003 + {}) >> 1)::BIGINT", salt); }

}  // namespace

std::string RandomColumn::value_of(std::string_view rank_sql) const {
  std::string value = fmt::format("CAST({} AS {})", domain.value, domain.type);
  for (std::size_t i = 0; i < domain.extremes.size(); ++i) {
    value = fmt::format("if($ = {}, CAST({} AS {}), {})", i, domain.extremes[i], domain.type, value);
  }
  return fill(value, fmt::format("({})::BIGINT", rank_sql));
}

std::string RandomColumn::sql(int salt) const {
  return fmt::format("CASE WHEN {} % 100 >= {} THEN {} END", noise(2 * salt), null_percent,
                     value_of(fill(rank, noise(2 * salt + 1))));
}

Domain random_key_domain(Random& random) {
  Domain domain = random.pick(key_domains());
  if (random.percent(75)) {
    domain.extremes.clear();
  }
  return domain;
}

RandomColumn random_column(Random& random, std::string name, Domain domain, int values) {
  return {std::move(name), std::move(domain), values, random_rank(random, values),
          random.pick({0, 0, 0, 2, 10, 60})};
}

RandomColumn random_attribute(Random& random, std::string name, int values) {
  Domain domain = random.pick(random.percent(55) ? key_domains() : other_domains());
  if (random.percent(65)) {
    domain.extremes.clear();
  }
  return random_column(random, std::move(name), std::move(domain), values);
}

RandomColumn random_amount(Random& random, std::string name) {
  Domain domain = random.pick(amount_domains());
  const int values = random.pick({2, 50, 150});
  return random_column(random, std::move(name), std::move(domain), values);
}

}  // namespace cubit::test
