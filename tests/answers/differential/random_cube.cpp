#include "answers/differential/random_cube.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace cubit::test {
namespace {

std::string yaml_list(std::span<const Term> terms) {
  std::vector<std::string> items;
  for (const Term& term : terms) {
    items.push_back(quote_text(term.sql));  // YAML's single quotes work as SQL's do.
  }
  return '[' + join(items, ", ") + ']';
}

void add_if_new(std::vector<Term>& terms, const Term& term) {
  if (std::ranges::find(terms, term.sql, &Term::sql) == terms.end()) {
    terms.push_back(term);
  }
}

std::string random_group(Random& random, const std::vector<Term>& dimensions) {
  const std::vector<Term> includes = random.sample(dimensions, random.between(2, 6));
  std::string group = "includes: " + yaml_list(includes);
  std::span<const Term> unused = includes;
  const auto add_rule = [&](std::string_view pattern, std::size_t size) {
    if (unused.size() >= size && random.percent(40)) {
      group += fill(pattern, yaml_list(unused.first(size)));
      unused = unused.subspan(size);
    }
  };
  add_rule(", mandatory: $", 1);
  add_rule(", hierarchies: [$]", 2);
  add_rule(", joints: [$]", 2);
  return "\n      - {" + group + '}';
}

Term random_argument(Random& random, const RandomStar& star) {
  const Term& amount = random.pick(star.amounts);
  const Term& other = random.pick(star.amounts);
  switch (random.below(8)) {
    case 0:
    case 1:
      return random.pick(star.attributes);
    case 2:
      // A decimal turned into a double would make the sum depend on its order.
      if (other.kind == Kind::kInteger) {
        return {fmt::format("{} {} CAST({} AS BIGINT)", amount.sql, random.pick({"*", "-"}), other.sql),
                amount.kind, amount.nodes | other.nodes};
      }
      return amount;
    case 3:
      return random_combination(random, amount, random.pick(star.attributes));
    default:
      return amount;
  }
}

}  // namespace

Term random_aggregate(Random& random, const Term& argument) {
  if (random.percent(20)) {
    return {.sql = fill("COUNT(DISTINCT $)", argument.sql), .nodes = argument.nodes};
  }
  // Small numbers keep the rounding of two ways of merging within the tolerance.
  if (argument.kind == Kind::kInteger && random.percent(15)) {
    const char* spread = random.pick({"VAR_POP", "VAR_SAMP", "STDDEV_POP", "STDDEV_SAMP"});
    return {.sql = fmt::format("{}(({}) % 100)", spread, argument.sql), .nodes = argument.nodes};
  }
  const char* function = argument.is_number()
                             ? random.pick({"SUM", "SUM", "SUM", "AVG", "COUNT", "MIN", "MAX"})
                             : random.pick({"COUNT", "MIN", "MAX"});
  return {.sql = fmt::format("{}({})", function, argument.sql), .nodes = argument.nodes};
}

RandomCube::RandomCube(Random& random, const RandomStar& star) : star_(&star) {
  if (star.partitioned && random.percent(70)) {
    dimensions_.push_back(star.attributes.front());
  }
  for (const Term& attribute : random.sample(star.attributes, star.wanted_dimensions)) {
    add_if_new(dimensions_, random.percent(15) ? random_function(random, attribute) : attribute);
  }
  if (random.percent(20)) {
    add_dimension(random);
  }
  for (int i = random.between(1, 6); i > 0; --i) {
    add_measure(random);
  }
  if (const Term& amount = random.pick(star.amounts); amount.kind == Kind::kInteger && random.percent(60)) {
    ranking_ = {amount, random.pick(star.attributes)};
  }
  choose_cuboids(random);
}

void RandomCube::change(Random& random) {
  switch (random.below(5)) {
    case 0:
      add_measure(random);
      return;
    case 1:
      measures_ = random.sample(measures_, std::max<std::size_t>(measures_.size() - 1, 1));
      return;
    case 2:
      add_dimension(random);
      break;
    case 3:
      dimensions_ = random.sample(dimensions_, std::max<std::size_t>(dimensions_.size() - 1, 1));
      break;
    default:
      break;
  }
  choose_cuboids(random);
}

std::string RandomCube::yaml() const {
  std::vector<Term> measures = measures_;
  if (ranking_) {
    measures.push_back({fmt::format("TOP_N({}, {}, 1)", ranking_->summed.sql, ranking_->ranked.sql)});
  }
  return fmt::format("cubes:\n  totals:\n    model: star\n    dimensions: {}\n    measures: {}\n{}{}",
                     yaml_list(dimensions_), yaml_list(measures), cuboids_yaml_, options_);
}

std::vector<Term> RandomCube::random_cuboid(Random& random) const { return random.pick(known_cuboids_); }

void RandomCube::add_dimension(Random& random) {
  const Term& first = random.pick(star_->attributes);
  const Term& second = random.pick(star_->attributes);
  add_if_new(dimensions_, random.percent(50) ? first : random_combination(random, first, second));
}

void RandomCube::add_measure(Random& random) {
  if (random.percent(8)) {
    const Term& first = random.pick(star_->attributes);
    const Term& second = random.pick(star_->amounts);
    add_if_new(measures_, {.sql = fmt::format("COUNT(DISTINCT ({}, {}))", first.sql, second.sql),
                           .nodes = first.nodes | second.nodes});
    return;
  }
  add_if_new(measures_, random_aggregate(random, random_argument(random, *star_)));
}

/// Their hosts join the base cuboid, so the cube must have one.
void RandomCube::derive_columns(Random& random) {
  std::vector<Term> candidates = star_->attributes;
  std::erase_if(candidates, [&](const Term& column) {
    return column.nodes == 1 || std::ranges::find(dimensions_, column.sql, &Term::sql) != dimensions_.end();
  });
  const std::vector<Term> derived = random.sample(candidates, 2);
  cuboids_yaml_ += "    derived: " + yaml_list(derived) + '\n';
  known_cuboids_.front().insert(known_cuboids_.front().end(), derived.begin(), derived.end());
}

void RandomCube::choose_cuboids(Random& random) {
  const int style = random.below(3);
  known_cuboids_ = {dimensions_};
  cuboids_yaml_.clear();
  if (style < 2 && dimensions_.size() <= 6 && random.percent(60)) {
    derive_columns(random);
  }
  if (style == 0 && dimensions_.size() <= 6) {
    return;  // cubit's own choice.
  }
  if (style == 1) {
    cuboids_yaml_ += "    aggregation_groups:";
    for (int i = random.between(1, 2); i > 0; --i) {
      cuboids_yaml_ += random_group(random, dimensions_);
    }
  } else {
    known_cuboids_ = {random.sample(dimensions_, dimensions_.size())};
    for (int i = random.between(0, 4); i > 0; --i) {
      known_cuboids_.push_back(random.sample(dimensions_, random.between(1, 4)));
    }
    if (known_cuboids_.size() > 2 && random.percent(30)) {
      known_cuboids_.erase(known_cuboids_.begin());
    }
    cuboids_yaml_ = "    cuboids:";
    for (const std::vector<Term>& cuboid : known_cuboids_) {
      cuboids_yaml_ += "\n      - " + yaml_list(cuboid);
    }
  }
  cuboids_yaml_ += '\n';
}

}  // namespace cubit::test
