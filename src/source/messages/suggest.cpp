#include "source/messages/suggest.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/text/value.hpp"
#include "source/files/options.hpp"
#include "source/messages/avro.hpp"

namespace cubit::source {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxColumns = 2000;
constexpr int kMaxSuggestedDepth = 8;

TypeId type_of_text(std::string_view text) {
  const std::optional<Moment> moment = parse_moment(text, iso_dates());
  return !moment ? TypeId::kVarchar : moment->has_clock ? TypeId::kTimestamp : TypeId::kDate;
}

/// Milliseconds of the years 2001 to 2096, under a name that speaks of time.
bool is_epoch_time(std::string_view name, std::int64_t number) {
  const std::string lower = lower_case(name);
  return number >= 1'000'000'000'000 && number < 4'000'000'000'000 &&
         (lower == "ts" || std::ranges::any_of(
                               std::array{"time", "timestamp", "date", "_at", "_ts"},
                               [&](const char* ending) { return lower.ends_with(ending); }));
}

TypeId common_type(TypeId left, TypeId right) {
  const auto [low, high] = std::minmax(left, right);
  if (low == high || low == TypeId::kOther || (low == TypeId::kBigInt && high == TypeId::kDouble) ||
      (low == TypeId::kDate && high == TypeId::kTimestamp)) {
    return high;
  }
  return TypeId::kVarchar;
}

/// The fields seen so far, in order of first appearance. kOther stands for NULL.
class Sightings {
 public:
  explicit Sightings(const MessageFormat& format) : format_(format) {}

  void add_json(std::string_view text) {
    const Json document = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (document.is_array()) {
      std::ranges::for_each(document, [&](const Json& row) { add_members(row, "", 0); });
    } else if (!document.is_discarded()) {
      add_members(document, "", 0);
    } else if (const std::size_t end = text.find('\n'); end != std::string_view::npos) {
      add_json(text.substr(0, end));
    }
  }

  void add_line(std::span<const FieldValue> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::string_view text(values[index].as.text, values[index].size);
      TypeId type = means_nothing(text) ? TypeId::kOther : type_of_text(text);
      for (const TypeId plain : {TypeId::kBoolean, TypeId::kBigInt, TypeId::kDouble}) {
        type = type == TypeId::kVarchar && parse_value(text, {plain}, {}) ? plain : type;
      }
      add(index < format_.positions.size() ? format_.positions[index] : fmt::format("column{}", index), type);
    }
  }

  std::vector<ColumnDefinition> columns() const {
    std::vector<ColumnDefinition> columns;
    for (const auto& [name, type] : seen_) {
      columns.push_back({name, Type{type == TypeId::kOther ? TypeId::kVarchar : type}.name()});
    }
    return columns;
  }

 private:
  void add_members(const Json& object, const std::string& prefix, int depth) {
    if (!object.is_object()) {
      return;
    }
    for (const auto& [key, value] : object.items()) {
      const std::string name = prefix + key;
      if (value.is_object() && depth < kMaxSuggestedDepth) {
        add_members(value, name + format_.separator, depth + 1);
      } else if (value.is_number_integer()) {
        add(name, is_epoch_time(name, value.get<std::int64_t>()) ? TypeId::kTimestamp : TypeId::kBigInt);
      } else if (value.is_string()) {
        add(name, type_of_text(value.get_ref<const std::string&>()));
      } else {
        add(name, value.is_null()      ? TypeId::kOther
                  : value.is_boolean() ? TypeId::kBoolean
                  : value.is_number()  ? TypeId::kDouble
                                       : TypeId::kVarchar);
      }
    }
  }

  void add(const std::string& name, TypeId type) {
    if (const auto known = positions_.find(lower_case(name)); known != positions_.end()) {
      seen_[known->second].second = common_type(seen_[known->second].second, type);
    } else if (!name.empty() && seen_.size() < kMaxColumns) {
      positions_[lower_case(name)] = seen_.size();
      seen_.emplace_back(name, type);
    }
  }

  const MessageFormat& format_;
  std::vector<std::pair<std::string, TypeId>> seen_;
  std::map<std::string, std::size_t> positions_;
};

std::vector<ColumnDefinition> sampled_columns(const MessageFormat& format, std::span<const Message> samples) {
  Sightings sightings(format);
  for (const Message& message : samples) {
    if (format.parser == ParserKind::kJson) {
      sightings.add_json(bytes_of(message));
    } else if (format.parser == ParserKind::kDelimited) {
      try {
        split_delimited(bytes_of(message), format.delimiters, [&](auto line) { sightings.add_line(line); });
      } catch (const BadMessage&) {  // NOLINT(bugprone-empty-catch): the other samples tell enough.
      }
    }
  }
  return sightings.columns();
}

}  // namespace

std::vector<ColumnDefinition> suggest_columns(const MessageFormat& format, std::span<const Message> samples) {
  std::vector<ColumnDefinition> columns =
      format.avro ? format.avro->columns(format.separator) : sampled_columns(format, samples);
  if (!format.time_field || columns.empty()) {
    return columns;
  }
  const std::vector<ColumnDefinition> derived = derived_time_columns();
  std::erase_if(columns, [&](const ColumnDefinition& column) { return find_column(derived, column.name); });
  for (ColumnDefinition& column : columns) {
    if (same_name(column.name, format.fields[*format.time_field].name) && column.type != "DATE") {
      column.type = "TIMESTAMP";
    }
  }
  columns.insert(columns.end(), derived.begin(), derived.end());
  return columns;
}

}  // namespace cubit::source
