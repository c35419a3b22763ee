#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <functional>
#include <iterator>
#include <mutex>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "model/text/value.hpp"
#include "model/yaml/tree.hpp"
#include "source/databases/dialect.hpp"

namespace cubit::source::databases {
namespace {

using yaml::Node;

struct ShippedFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kShipped = std::to_array<ShippedFile>({
#include "shipped_dialects.inc"
});

const std::vector<std::string> kKinds = {"boolean", "integer",   "bigint",      "decimal", "double", "date",
                                         "time",    "timestamp", "timestamptz", "uuid",    "text",   "blob"};

using Reader = std::function<void(const Node&)>;

const Text& scalar(const Node& node) {
  if (node.kind == Node::Kind::kList || node.kind == Node::Kind::kMap) {
    throw mistake(node.value, "Expected text here. SQL that starts with {{ or [ needs quotes.");
  }
  return node.value;
}

const std::vector<Node>& children(const Node& node, Node::Kind kind) {
  if (node.kind != kind && node.kind != Node::Kind::kNothing) {
    throw mistake(node.value, "Expected {} here.", kind == Node::Kind::kMap ? "keys with values" : "a list");
  }
  return node.children;
}

Reader into(std::string& target) {
  return [&](const Node& node) { target = node.kind == Node::Kind::kNothing ? "" : scalar(node).text; };
}

Reader into(bool& target) {
  return [&](const Node& node) { target = parse_flag(scalar(node)); };
}

Reader into(std::size_t& target) {
  return [&](const Node& node) { target = static_cast<std::size_t>(parse_count(scalar(node))); };
}

Reader into(std::vector<std::string>& target) {
  return [&](const Node& node) {
    target.clear();
    for (const Node& item : children(node, Node::Kind::kList)) {
      target.push_back(scalar(item).text);
    }
  };
}

Reader into(std::map<std::string, std::string>& target) {
  return [&](const Node& node) {
    target.clear();
    for (const Node& entry : children(node, Node::Kind::kMap)) {
      into(target[entry.key.text])(entry);
    }
  };
}

Reader keys(std::map<std::string, Reader> readers) {
  return [readers = std::move(readers)](const Node& node) {
    for (const Node& entry : children(node, Node::Kind::kMap)) {
      if (!readers.contains(entry.key.text)) {
        std::vector<std::string> names;
        std::ranges::transform(readers, std::back_inserter(names), [](const auto& one) { return one.first; });
        throw mistake(entry.key, "A dialect has no key '{}' here.{}", entry.key.text,
                      suggestion(entry.key.text, names));
      }
      readers.at(entry.key.text)(entry);
    }
  };
}

void read_kinds(const Node& node, DatabaseDialect& dialect) {
  for (const Node& entry : children(node, Node::Kind::kMap)) {
    KindRule& rule = dialect.kinds[kKinds[parse_choice(entry.key, "kind", kKinds)]];
    keys({{"literal", into(rule.literal)},
          {"collated", into(rule.collated)},
          {"fetch", into(rule.fetch)},
          {"hex", into(rule.hex)},
          {"column", into(rule.column)},
          {"mix", into(rule.mix)}})(entry);
  }
}

TypeRule read_type(const Node& node) {
  TypeRule rule;
  const Reader index = [&](const Node& entry) {
    rule.index = static_cast<Index>(parse_choice(scalar(entry), "index", {"none", "equality", "order"}));
  };
  keys({{"match", into(rule.match)},
        {"type", into(rule.type)},
        {"read", into(rule.read)},
        {"value", into(rule.value)},
        {"unsure", into(rule.unsure)},
        {"scale", into(rule.scale)},
        {"longest", into(rule.longest)},
        {"index", index}})(node);
  if (rule.match.empty() || rule.type.empty()) {
    throw mistake(node.value, "A rule under 'types' needs 'match' and 'type'.");
  }
  return rule;
}

/// From "name(kind|kind, kind) -> kind".
FunctionRule read_function(const Node& entry) {
  std::string signature = entry.key.text;
  std::erase(signature, ' ');
  const std::size_t open = signature.find('(');
  const std::size_t close = signature.find(")->");
  if (close == std::string::npos || open > close) {
    throw mistake(entry.key, "Write a function as name(kind, ...) -> kind.");
  }
  FunctionRule rule{signature.substr(0, open)};
  if (close > open + 1) {
    boost::split(rule.operands, signature.substr(open + 1, close - open - 1), boost::is_any_of(","));
  }
  rule.operands.push_back(signature.substr(close + 3));
  for (const std::string& operand : rule.operands) {
    std::vector<std::string> choices;
    for (const std::string& choice : boost::split(choices, operand, boost::is_any_of("|"))) {
      if (!choice.starts_with('\'')) {
        parse_choice({choice, entry.key.file, entry.key.line}, "kind", kKinds);
      }
    }
  }
  into(rule.sql)(entry);
  return rule;
}

/// A file's own rules come before those that it inherits.
template <class Rule>
Reader before(std::vector<Rule>& rules, Node::Kind kind, Rule (*read)(const Node&)) {
  return [&rules, kind, read](const Node& node) {
    std::ranges::transform(children(node, kind), std::inserter(rules, rules.begin()), read);
  };
}

Reader reader_of(DatabaseDialect& dialect) {
  return keys({
      {"extends", [](const Node&) {}},
      {"name", into(dialect.name)},
      {"tested", into(dialect.tested)},
      {"quotes", into(dialect.quotes)},
      {"greatest_scale", into(dialect.greatest_scale)},
      {"connect", keys({{"products", into(dialect.products)},
                        {"schemes", into(dialect.schemes)},
                        {"client", into(dialect.client)},
                        {"drivers", into(dialect.drivers)},
                        {"port", into(dialect.port)},
                        {"url", into(dialect.url)},
                        {"parameters", into(dialect.parameters)},
                        {"odbc", into(dialect.odbc)}})},
      {"snapshot", keys({{"autocommit", into(dialect.autocommit)},
                         {"begin", into(dialect.begin)},
                         {"export", into(dialect.export_snapshot)},
                         {"import", into(dialect.import_snapshot)}})},
      {"catalog", keys({{"version", into(dialect.version_query)},
                        {"tables", into(dialect.tables_query)},
                        {"columns", into(dialect.columns_query)}})},
      {"paging", keys({{"limit", into(dialect.limit)}, {"rows", into(dialect.page_rows)}})},
      {"split", keys({{"size", into(dialect.split_size)}, {"before", into(dialect.split_before)}})},
      {"checksum",
       keys({{"start", into(dialect.checksum_start)}, {"finish", into(dialect.checksum_finish)}})},
      {"kinds", [&](const Node& node) { read_kinds(node, dialect); }},
      {"types", before(dialect.types, Node::Kind::kList, read_type)},
      {"functions", before(dialect.functions, Node::Kind::kMap, read_function)},
  });
}

void check_complete(const DatabaseDialect& dialect, const Text& place) {
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) {
      throw mistake(place, "The dialect needs {}. 'cubit source dialect postgresql' prints an example.",
                    what);
    }
  };
  require(!dialect.name.empty(), "a 'name'");
  require(dialect.quotes.size() == 2, "two characters as 'quotes'");
  require(dialect.client == "odbc" || dialect.client == "libpq", "odbc or libpq as its 'client'");
  require(!dialect.version_query.empty() && !dialect.tables_query.empty() && !dialect.columns_query.empty(),
          "'version', 'tables' and 'columns' under 'catalog'");
  require(!dialect.rule_for(Type{TypeId::kVarchar}).literal.empty(), "a 'literal' for the kind 'text'");
  require(dialect.page_rows == 0 || !dialect.limit.empty(), "a 'limit' under 'paging'");
  require(dialect.export_snapshot.empty() == dialect.import_snapshot.empty(),
          "both 'export' and 'import' under 'snapshot', or neither");
  require(dialect.client == "odbc" || !dialect.export_snapshot.empty(), "to export snapshots to use libpq");
}

DatabaseDialect parse_dialect(std::string_view text, const std::string& file) {
  const Node root = yaml::parse(text, file);
  DatabaseDialect dialect;
  for (const Node& entry : children(root, Node::Kind::kMap)) {
    if (entry.key.text == "extends") {
      dialect = parse_at(scalar(entry), [](const std::string& base) {
        return parse_dialect(shipped_dialect_text(base), base + ".yaml");
      });
      dialect.tested = false;
    }
  }
  reader_of(dialect)(root);
  check_complete(dialect, {"", file, 1});
  return dialect;
}

}  // namespace

std::vector<std::string> shipped_dialects() {
  std::vector<std::string> names;
  std::ranges::transform(kShipped, std::back_inserter(names),
                         [](auto file) { return std::string(file.name); });
  return names;
}

std::string_view shipped_dialect_text(std::string_view name) {
  const auto* const found =
      std::ranges::find_if(kShipped, [&](const ShippedFile& file) { return same_name(file.name, name); });
  if (found == kShipped.end()) {
    throw UserError(ErrorCode::kNotFound, "There is no dialect {}. Choose one of {}, or a .yaml file.",
                    excerpt(name), join(shipped_dialects(), ", "));
  }
  return found->text;
}

DialectPtr load_dialect(const std::string& name) {
  if (name.ends_with(".yaml") || name.ends_with(".yml")) {
    return std::make_shared<DatabaseDialect>(parse_dialect(yaml::read_file(name), name));
  }
  static std::mutex mutex;
  static std::map<std::string_view, DialectPtr> parsed;
  const std::string_view text = shipped_dialect_text(name);
  const std::lock_guard lock(mutex);
  DialectPtr& dialect = parsed[text];
  if (!dialect) {
    dialect = std::make_shared<DatabaseDialect>(parse_dialect(text, name + ".yaml"));
  }
  return dialect;
}

}  // namespace cubit::source::databases
