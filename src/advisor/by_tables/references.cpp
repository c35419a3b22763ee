#include "advisor/by_tables/references.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::advisor {
namespace {

constexpr std::uint64_t kRowsLookedUp = 1'000'000;

/// Without underscores, and without a table's initials as in "lo_custkey".
std::string stem_of(const std::string& name) {
  std::string stem = simplified(name);
  if (const std::size_t end = stem.find('_'); end <= 2 && stem.size() > end + 3) {
    stem.erase(0, end);
  }
  std::erase(stem, '_');
  return stem;
}

/// "city" for "dim_cities".
std::string one_row_of(const std::string& table) {
  std::string noun = simplified(table);
  noun = stem_of(noun.substr(noun.starts_with("dim_") ? 4 : 0));
  return noun.ends_with("ies") ? noun.substr(0, noun.size() - 3) + 'y'
                               : noun.substr(0, noun.size() - (noun.ends_with('s') ? 1 : 0));
}

/// 2 if the column is named for the lookup's key, 1 if its name only ends so, else 0.
int affinity(const std::string& column, const std::string& lookup, const std::string& key) {
  const std::string own = stem_of(column);
  const std::string noun = one_row_of(lookup);
  std::vector<std::string> names = {noun, noun + stem_of(key), noun + "id", noun + "key",
                                    stem_of(lookup) + "id"};
  if (const std::string stem = stem_of(key);
      stem != "id" && stem != "key" && stem != "code" && stem != "name") {
    names.push_back(stem);
  }
  std::erase_if(names, [](const std::string& name) { return name.size() < 2; });
  if (std::ranges::count(names, own) > 0) {
    return 2;
  }
  return std::ranges::any_of(names, [&](const std::string& name) { return own.ends_with(name); }) ? 1 : 0;
}

bool can_join(Type column, Type key) {
  return column.is_integer() ? key.is_integer()
                             : column == key && (key.id == TypeId::kVarchar || key.id == TypeId::kDate ||
                                                 key.id == TypeId::kUuid);
}

/// Small numbers lie within any numbered key, so without a telling name a column must use most of the key.
bool uses_most_of(const ColumnProfile& column, const ColumnProfile& key) {
  const double share = column.values / key.values;
  const bool has_its_ends = column.least == key.least && column.greatest == key.greatest;
  return !column.looks_unique() && share <= 1.05 &&
         (key.type.is_integer() ? share >= 0.9 && key.values >= 100 && (is_label(column.name) || has_its_ends)
                                : share >= 0.5 || key.type.id == TypeId::kDate);
}

/// Sets `matched`, and gives the share of the values that are found, which leaves out the NULLs.
double look_up(Profiler& profiler, Reference& reference) {
  const std::vector<double> counts = profiler.counts(fmt::format(
      "SELECT count(*), count(wanted), count(found) FROM (SELECT {} AS wanted FROM ({}) LIMIT {}) "
      "LEFT JOIN (SELECT {} AS found FROM ({})) ON wanted = found",
      quote_name(reference.column), profiler.source(reference.table).select, kRowsLookedUp,
      quote_name(reference.key), profiler.source(reference.lookup).select));
  reference.matched = counts[2] / std::max(counts[0], 1.0);
  return counts[2] / std::max(counts[1], 1.0);
}

/// Of two tables with a row for each key, the wider holds the facts.
bool outranks(Profiler& profiler, const std::string& table, const std::string& other) {
  return std::tuple(profiler.rows(table), profiler.columns(table).size(), other) >
         std::tuple(profiler.rows(other), profiler.columns(other).size(), table);
}

std::optional<Reference> find_reference(Profiler& profiler, const std::string& table,
                                        const ColumnProfile& column, std::span<const std::string> tables) {
  std::optional<Reference> best;
  std::pair<int, double> best_rank;
  for (const std::string& lookup : tables) {
    for (const ColumnProfile& key : profiler.columns(lookup)) {
      if (lookup == table || !key.looks_unique() || !can_join(column.type, key.type)) {
        continue;
      }
      const std::pair rank(affinity(column.name, lookup, key.name), column.values / key.values);
      const bool is_likely = rank.first == 0 ? uses_most_of(column, key)
                                             : !column.looks_unique() || outranks(profiler, table, lookup) ||
                                                   stem_of(column.name) != stem_of(key.name);
      Reference reference{table, column.name, lookup, key.name};
      if (is_likely && (!best || rank > best_rank) && profiler.is_unique(lookup, {key.name}) &&
          look_up(profiler, reference) >= (rank.first > 0 ? 0.5 : 0.99)) {
        best = std::move(reference);
        best_rank = rank;
      }
    }
  }
  return best;
}

}  // namespace

std::vector<Reference> find_references(Profiler& profiler, std::span<const std::string> tables) {
  std::vector<Reference> references;
  for (const std::string& table : tables) {
    for (const ColumnProfile& column : profiler.columns(table)) {
      if (std::optional<Reference> found = find_reference(profiler, table, column, tables)) {
        references.push_back(std::move(*found));
      }
    }
  }
  return references;
}

}  // namespace cubit::advisor
