#include "source/partitioning.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/time_pattern.hpp"
#include "base/time_set.hpp"
#include "model/mistake.hpp"
#include "sql/files.hpp"

namespace cubit::source {
namespace {

/// One column that tells a time: the partition column, or the time of day.
class TimeColumn {
 public:
  /// `usual` are the patterns of a string and of an integer if there is no `format`.
  TimeColumn(const ColumnDefinition& column, const Text& place, const std::optional<Text>& format,
             std::pair<const char*, const char*> usual)
      : name_(quote_name(column.name)), type_(sql::parse_type(column.type).type) {
    if (type_.id >= TypeId::kDate && type_.id <= TypeId::kTimestampTz) {
      return;
    }
    if (type_.id != TypeId::kVarchar && !type_.is_integer()) {
      throw mistake(place,
                    "'{}' is a {}, which tells no time. Choose a date, timestamp, string or integer column.",
                    column.name, column.type);
    }
    const Text pattern = format.value_or(Text{type_.is_integer() ? usual.second : usual.first});
    if (type_.is_integer() && (pattern.text == "epoch_millis" || pattern.text == "epoch_seconds")) {
      epoch_unit_ = pattern.text == "epoch_millis" ? 1 : 1000;
      return;
    }
    pattern_ = parse_at(pattern, [](const std::string& text) { return TimePattern(text); });
    if (type_.is_integer() && pattern_->digits() == 0) {
      throw mistake(
          pattern,
          "'{}' is an integer column, so it cannot be written as {}. Use digits alone, from the largest "
          "field down (yyyyMMdd, yyyyMMddHH, ...), epoch_seconds or epoch_millis.",
          column.name, pattern.text);
    }
  }

  bool keeps_order() const { return !pattern_; }
  std::int64_t values_per_day() const { return epoch_unit_ == 0 ? 0 : kDay / epoch_unit_; }
  bool tells_date() const {
    return pattern_ ? pattern_->largest() == TimeUnit::kYear : type_.id != TypeId::kTime;
  }
  bool tells_time_of_day() const {
    return pattern_ ? pattern_->largest() == TimeUnit::kHour : type_.id == TypeId::kTime;
  }

  TimeUnit unit() const {
    return pattern_                    ? pattern_->smallest()
           : type_.id == TypeId::kDate ? TimeUnit::kDay
           : epoch_unit_ == 1000       ? TimeUnit::kSecond
                                       : TimeUnit::kMillisecond;
  }

  std::string meaning() const {
    const std::string form = pattern_ ? pattern_->text() : std::to_string(epoch_unit_);
    return fmt::format("{} {} {}", lower_case(name_), type_.is_integer() ? "INTEGER" : type_.name(), form);
  }

  std::string time_sql() const {
    if (pattern_) {
      const std::string text = type_.is_integer() ? fmt::format("printf('%0{}d', TRY_CAST({} AS BIGINT))",
                                                                pattern_->digits(), name_)
                                                  : name_;
      return sql::parse_time_sql(text, *pattern_);
    }
    if (type_.id == TypeId::kTime) {
      return fmt::format("(epoch_us({}) // 1000 % {})", name_, kDay);
    }
    return fmt::format("CASE WHEN {} THEN {} END", within(kCalendar), milliseconds_sql());
  }

  const std::string& name() const { return name_; }

  /// Where the column counts from 1970 in 64 bits that span the calendar: the microseconds of a step; else 0.
  std::int64_t microseconds_per_step() const {
    switch (type_.id) {
      case TypeId::kDate:
        return kDay * 1000;
      case TypeId::kTimestamp:
      case TypeId::kTimestampTz:
        return 1;
      default:
        return type_.layout() == Layout::kInt64 ? epoch_unit_ * 1000 : 0;
    }
  }

  /// Comparisons of the bare column, which a scan can prune by. They hold for every value with a time in
  /// `range`, and if it `keeps_order`, for no other. `range` is part of kCalendar.
  std::string within(TimeRange range) const {
    if (pattern_ && !pattern_->sortable()) {
      return "true";
    }
    const auto rounded_up = [&](Time time) { return next_time(time - 1, unit()); };
    const Time start = rounded_up(range.start);
    const Time end = rounded_up(range.end);
    if (start >= end) {
      return "false";
    }
    const std::string lower = fmt::format("{} >= {}", name_, literal(start));
    return pattern_ && end >= kCalendar.end ? lower
                                            : fmt::format("{} AND {} < {}", lower, name_, literal(end));
  }

  /// The same for the values that have no time or one before `end`, if it `keeps_order`.
  std::string before(Time end) const {
    return fmt::format("{0} < {1} OR {0} >= {2} OR {0} IS NULL", name_, literal(next_time(end - 1, unit())),
                       literal(kCalendar.end));
  }

 private:
  std::string milliseconds_sql() const {
    if (epoch_unit_ != 0) {
      return fmt::format("CAST({} AS BIGINT) * {}", name_, epoch_unit_);
    }
    if (type_.id == TypeId::kDate) {
      return fmt::format("({} - DATE '1970-01-01') * {}", name_, kDay);
    }
    // Rounds down, also before 1970.
    const bool nanos = type_.id == TypeId::kTimestampNs;
    return fmt::format("({0}({1}) // {2} - CAST({0}({1}) % {2} < 0 AS BIGINT))",
                       nanos ? "epoch_ns" : "epoch_us", name_, nanos ? 1'000'000 : 1000);
  }

  std::string literal(Time time) const {
    if (pattern_) {
      return type_.is_integer() ? pattern_->format(time) : quote_text(pattern_->format(time));
    }
    if (epoch_unit_ != 0) {
      return std::to_string(time / epoch_unit_);
    }
    // Nanoseconds reach only from 1677 to 2262.
    constexpr Time kNanosReach = 9'223'286'400'000;
    if (type_.id == TypeId::kTimestampNs && std::abs(time) >= kNanosReach) {
      return fmt::format("TIMESTAMP_NS '{}'", time < 0 ? "1677-09-22" : "infinity");
    }
    // Seconds would round a bound with a fraction.
    const Time bound = type_.id == TypeId::kTimestampS ? next_time(time - 1, TimeUnit::kSecond) : time;
    return fmt::format("{} '{}'", type_.name(), format_time(bound));
  }

  std::string name_;
  Type type_;
  std::optional<TimePattern> pattern_;  ///< Of a string, or of an integer that is not counted from 1970.
  Duration epoch_unit_ = 0;             ///< Of an integer that is.
};

const ColumnDefinition& fact_column(const ModelDefinition& model, const TableSchema& fact, const Text& name) {
  std::vector<std::string> names;
  for (const ColumnDefinition& column : fact.columns) {
    for (const std::string& spelled : {column.name, quote_name(column.name)}) {
      if (same_name(name.text, spelled) || same_name(name.text, model.fact.text + '.' + spelled)) {
        return column;
      }
    }
    names.push_back(column.name);
  }
  throw mistake(name, "A partition needs a column of the fact table, but '{}' has none called '{}'.{}",
                model.fact.text, name.text, suggestion(name.text, names));
}

}  // namespace

struct Partitioning::Impl {
  std::int64_t key_step() const { return clock ? 0 : date.microseconds_per_step(); }

  std::string time_sql() const {
    return clock ? fmt::format("({} + COALESCE({}, 0))", date.time_sql(), clock->time_sql())
                 : date.time_sql();
  }

  std::string predicate(TimeRange range) const {
    const bool exact = date.keeps_order() && !clock;
    if (range.start == kOpenStart) {
      if (range.end >= kCalendar.end) {
        return "true";
      }
      const Time end = std::max(range.end, kCalendar.start);
      const std::string by_time = fmt::format("COALESCE({} < {}, true)", time_sql(), end);
      return exact                ? date.before(end)
             : date.keeps_order() ? fmt::format("({}) AND {}", date.before(end), by_time)
                                  : by_time;
    }
    range = range.intersection(kCalendar);
    if (range.empty()) {
      return "false";
    }
    const std::string by_column =
        date.within({clock ? floor_time(range.start, TimeUnit::kDay) : range.start, range.end});
    return exact ? by_column
                 : fmt::format("{} AND {} BETWEEN {} AND {}", by_column, time_sql(), range.start,
                               range.end - 1);
  }

  std::vector<std::string> columns;
  TimeColumn date;
  std::optional<TimeColumn> clock;
};

Partitioning::Partitioning(const ModelDefinition& model, const TableSchema& fact) {
  const PartitionDefinition& partition = model.partition.value();
  const ColumnDefinition& column = fact_column(model, fact, partition.column);
  Impl impl{{column.name}, {column, partition.column, partition.format, {"yyyy-MM-dd", "yyyyMMdd"}}};
  if (!impl.date.tells_date()) {
    throw mistake(partition.format.value_or(partition.column),
                  "The partition column '{}' must tell the year.", column.name);
  }
  if (partition.time_column) {
    const Text& name = *partition.time_column;
    const ColumnDefinition& time = fact_column(model, fact, name);
    impl.columns.push_back(time.name);
    impl.clock.emplace(time, name, partition.time_format, std::pair("HH:mm:ss", "HH"));
    if (impl.date.unit() != TimeUnit::kDay || !impl.clock->tells_time_of_day()) {
      throw mistake(name, "With a 'time_column', '{}' must tell just the day, and '{}' just the time of day.",
                    column.name, time.name);
    }
  } else if (partition.time_format) {
    throw mistake(*partition.time_format,
                  "'time_format' needs a 'time_column'. The partition column's is 'format'.");
  }
  impl_ = std::make_shared<const Impl>(std::move(impl));
}

std::string Partitioning::meaning() const {
  return impl_->date.meaning() + (impl_->clock ? " + " + impl_->clock->meaning() : "");
}

std::span<const std::string> Partitioning::columns() const { return impl_->columns; }

std::string Partitioning::time_sql() const { return impl_->time_sql(); }

std::string Partitioning::key_sql() const {
  return impl_->key_step() == 0 ? fmt::format("CAST({} AS BIGINT)", time_sql()) : impl_->date.name();
}

std::int64_t Partitioning::key_at(Time time) const {
  const std::int64_t step = impl_->key_step();
  if (step == 0) {
    return time;
  }
  const std::int64_t microseconds = std::clamp(time, kCalendar.start, kCalendar.end) * 1000;
  return microseconds / step + (microseconds % step > 0 ? 1 : 0);
}

std::string Partitioning::predicate(std::span<const TimeRange> ranges) const {
  TimeSet joined;
  for (const TimeRange range : ranges) {
    joined.add(range);
  }
  std::vector<std::string> each;
  for (const TimeRange range : joined.ranges()) {
    each.push_back('(' + impl_->predicate(range) + ')');
  }
  if (each.size() <= 1) {
    return each.empty() ? "false" : each.front();
  }
  return fmt::format("(({}) AND ({}))", impl_->predicate(joined.hull()), join(each, " OR "));
}

Time Partitioning::next_time(Time time) const {
  return cubit::next_time(time, (impl_->clock ? *impl_->clock : impl_->date).unit());
}

std::int64_t Partitioning::values_per_day() const { return impl_->date.values_per_day(); }

Partitioning Partitioning::without_time_column() const {
  Partitioning by_date = *this;
  by_date.impl_ = std::make_shared<const Impl>(Impl{{impl_->columns.front()}, impl_->date});
  return by_date;
}

bool Partitioning::keeps_order() const { return impl_->date.keeps_order(); }

}  // namespace cubit::source
