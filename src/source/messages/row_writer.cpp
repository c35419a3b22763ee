#include "source/messages/row_writer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "model/text/value.hpp"

namespace cubit::source {
namespace {

using With = FilledColumn::With;

constexpr std::size_t kMaxRowsOfMessage = 1'000'000;

std::string spelled(const FieldValue& value) {
  switch (value.kind) {
    case CUBIT_BOOLEAN:
      return value.as.integer != 0 ? "true" : "false";
    case CUBIT_INTEGER:
      return std::to_string(value.as.integer);
    case CUBIT_REAL:
      return fmt::format("{}", value.as.real);
    case CUBIT_TEXT:
      return {value.as.text, value.size};
    default:
      throw BadMessage("The parser gave a value of the unknown kind {}.", value.kind);
  }
}

/// Whether `type` holds `number` as it is.
bool holds_plainly(Type type, std::int64_t number) {
  return type.id == TypeId::kBigInt ||
         (type.id == TypeId::kInteger && number == static_cast<std::int32_t>(number));
}

/// Programs print 0.1 + 0.2 with 17 digits, so a decimal is rounded to its scale, half away from zero.
std::optional<std::string> rounded(std::string_view text, int scale) {
  std::optional<Numeral> numeral = parse_numeral(trimmed(text), '.');
  if (!numeral || numeral->whole.find(',') != std::string_view::npos) {
    return std::nullopt;
  }
  const int kept = scale + 1 + numeral->exponent.value_or(0);
  numeral->fraction = numeral->fraction.substr(0, std::max(kept, 0));
  const std::optional<Int128> finer = numeral->whole_digits + kept <= 0 ? 0 : numeral->scaled(scale + 1);
  if (!finer) {
    return std::nullopt;
  }
  return fmt::format("{}e-{}", (*finer / 10) + (*finer % 10 / 5), scale);
}

std::optional<Value> value_of(std::string_view text, Type type) {
  static const Spelling spelling{.declared = true};
  std::optional<Value> value = parse_value(text, type, spelling);
  if (!value && type.id == TypeId::kDecimal) {
    const std::optional<std::string> shorter = rounded(text, type.scale);
    return shorter ? parse_value(*shorter, type, spelling) : std::nullopt;
  }
  return value;
}

std::int64_t nanoseconds_in(TypeId type) {
  switch (type) {
    case TypeId::kDate:
      return kDayNanos;
    case TypeId::kTimestampS:
      return 1000 * kMillisecondNanos;
    case TypeId::kTimestampMs:
      return kMillisecondNanos;
    case TypeId::kTimestampNs:
      return 1;
    default:
      return 1000;
  }
}

Time start_of(Time time, With period) {
  namespace chrono = std::chrono;
  const chrono::sys_days day{chrono::days(floor_time(time, TimeUnit::kDay) / kDay)};
  switch (period) {
    case With::kMinuteStart:
      return floor_time(time, TimeUnit::kMinute);
    case With::kHourStart:
      return floor_time(time, TimeUnit::kHour);
    case With::kDayStart:
      return day.time_since_epoch().count() * kDay;
    case With::kWeekStart:
      return (day - (chrono::weekday(day) - chrono::Sunday)).time_since_epoch().count() * kDay;
    case With::kMonthStart:
      return floor_time(time, TimeUnit::kMonth);
    case With::kQuarterStart: {
      const chrono::year_month_day date(day);
      const chrono::month first(((unsigned(date.month()) - 1) / 3 * 3) + 1);
      return chrono::sys_days(date.year() / first / 1).time_since_epoch().count() * kDay;
    }
    default:
      return floor_time(time, TimeUnit::kYear);
  }
}

FieldValue integer_value(std::int64_t number) { return {.kind = CUBIT_INTEGER, .as = {.integer = number}}; }

}  // namespace

RowWriter::RowWriter(const MessageFormat& format)
    : format_(format), parser_(format.make_parser()), last_times_(format.fields.size()) {
  take();
}

std::optional<std::string> RowWriter::write(const Message& message) {
  message_ = &message;
  first_row_ = rows_;
  try {
    if (message.bytes != nullptr) {
      parser_->parse(message, *this);
    }
    return std::nullopt;
  } catch (const BadMessage& bad) {
    // Growing again clears the marks of NULLs.
    rows_ = first_row_;
    const std::size_t capacity = capacity_;
    reserve(rows_);
    reserve(capacity);
    return bad.what();
  }
}

std::vector<Column> RowWriter::take() {
  reserve(rows_);
  std::vector<Column> taken = std::exchange(columns_, {});
  for (const Type type : format_.types) {
    columns_.emplace_back(type);
  }
  reserve(std::exchange(rows_, 0));
  return taken;
}

void RowWriter::reserve(std::size_t capacity) {
  capacity_ = capacity;
  for (Column& column : columns_) {
    column.resize(capacity);
  }
}

void RowWriter::add_row(const FieldValue* values) {
  if (rows_ - first_row_ == kMaxRowsOfMessage) {
    throw BadMessage("It has more than {} rows.", with_commas(kMaxRowsOfMessage));
  }
  if (rows_ == capacity_) {
    reserve((capacity_ * 2) + 64);
  }
  const std::optional<std::size_t> time_field = format_.time_field;
  const std::optional<Int128> event_time =
      time_field ? time_of(*time_field, values[*time_field]) : kafka_time();
  for (std::size_t field = 0; field < format_.fields.size(); ++field) {
    if (const std::optional<std::size_t> column = format_.fields[field].column) {
      if (!holds_times(columns_[*column].type())) {
        put(*column, values[field]);
      } else {
        put_time(*column, field == time_field ? event_time : time_of(field, values[field]));
      }
    }
  }
  for (const FilledColumn& filled : format_.filled) {
    fill(filled, event_time);
  }
  last_event_time_ = event_time;
  ++rows_;
}

void RowWriter::put(std::size_t index, const FieldValue& value) {
  Column& column = columns_[index];
  const Type type = column.type();
  if (value.kind == CUBIT_TEXT) {
    put_text(index, {value.as.text, value.size});
  } else if (value.kind == CUBIT_NULL) {
    column.set_null(rows_);
  } else if (value.kind == CUBIT_INTEGER && holds_plainly(type, value.as.integer)) {
    column.values<std::int64_t>()[rows_] = value.as.integer;
  } else if (value.kind == CUBIT_BOOLEAN && (type.id == TypeId::kBoolean || holds_plainly(type, 1))) {
    column.values<std::int64_t>()[rows_] = value.as.integer != 0 ? 1 : 0;
  } else if (value.kind == CUBIT_REAL && type.id == TypeId::kDouble) {
    column.values<double>()[rows_] = value.as.real;
  } else {
    put_text(index, spelled(value));
  }
}

void RowWriter::put_text(std::size_t index, std::string_view text) {
  Column& column = columns_[index];
  const Type type = column.type();

  if (type.layout() == Layout::kString) {
    column.values<std::string_view>()[rows_] = column.hold(text);
  } else if (const auto whole = type.is_integer() ? parse_number<std::int64_t>(text) : std::nullopt;
             whole && holds_plainly(type, *whole)) {
    column.values<std::int64_t>()[rows_] = *whole;
  } else if (const auto real = type.id == TypeId::kDouble ? parse_number<double>(text) : std::nullopt) {
    column.values<double>()[rows_] = *real;
  } else if (const std::optional<Value> value = value_of(text, type); !value) {
    throw BadMessage("Column '{}' has the value {}, which is no {}.", format_.columns[index].name,
                     excerpt(text), type.name());
  } else if (std::holds_alternative<std::monostate>(*value)) {
    column.set_null(rows_);
  } else {
    with_layout(type.layout(), [&]<class T>() {
      if constexpr (!std::is_same_v<T, std::string_view>) {
        column.values<T>()[rows_] = std::get<T>(*value);
      }
    });
  }
}

void RowWriter::put_time(std::size_t index, const std::optional<Int128>& nanoseconds) {
  Column& column = columns_[index];
  if (!nanoseconds) {
    column.set_null(rows_);
    return;
  }
  const Int128 units = floor_divide(*nanoseconds, nanoseconds_in(column.type().id));
  if (units != static_cast<std::int64_t>(units)) {
    throw BadMessage("Column '{}' has a time that is no {}.", format_.columns[index].name,
                     column.type().name());
  }
  column.values<std::int64_t>()[rows_] = static_cast<std::int64_t>(units);
}

void RowWriter::fill(const FilledColumn& filled, const std::optional<Int128>& event_time) {
  const std::size_t column = filled.column;
  if (filled.with == With::kPartition || filled.with == With::kOffset) {
    put(column, integer_value(filled.with == With::kOffset ? message_->offset : message_->partition));
  } else if (filled.with == With::kTimestamp) {
    put_time(column, kafka_time());
  } else if (filled.with == With::kKey) {
    const std::string_view key(message_->key, message_->key_size);
    if (columns_[column].type().id != TypeId::kBlob && !is_utf8(key)) {
      throw BadMessage("Its key is not UTF-8 text. Make _key a BLOB.");
    }
    put(column, message_->key != nullptr ? text_value(key) : FieldValue{});
  } else if (!event_time) {
    columns_[column].set_null(rows_);
  } else if (rows_ > first_row_ && event_time == last_event_time_) {
    const std::span<std::int64_t> values = columns_[column].values<std::int64_t>();
    values[rows_] = values[rows_ - 1];
  } else {
    const auto time = static_cast<Time>(floor_divide(*event_time, kMillisecondNanos));
    put_time(column, Int128{start_of(time, filled.with)} * kMillisecondNanos);
  }
}

std::optional<Int128> RowWriter::kafka_time() const {
  const Time time = message_->timestamp;
  return time >= 0 && time < kCalendar.end ? std::optional(Int128{time} * kMillisecondNanos) : std::nullopt;
}

std::optional<Int128> RowWriter::time_of(std::size_t field, const FieldValue& value) {
  const TimeFormat& format = format_.fields[field].time_format;
  std::optional<Int128> time;
  if (value.kind == CUBIT_NULL) {
    return std::nullopt;
  }
  if (value.kind == CUBIT_INTEGER) {
    LastTime& last = last_times_[field];
    if (!last.nanoseconds || last.number != value.as.integer) {
      last = {value.as.integer, format.parse(value.as.integer)};
    }
    time = last.nanoseconds;
  } else if (value.kind != CUBIT_TEXT) {
    time = format.parse(spelled(value));
  } else if (const std::string_view text = trimmed({value.as.text, value.size}); means_nothing(text)) {
    return std::nullopt;
  } else {
    time = format.parse(text);
  }
  if (!time) {
    throw BadMessage("Field '{}' has the value {}, which is no time in its format. See '{}'.",
                     format_.fields[field].name, excerpt(spelled(value)),
                     field == format_.time_field ? "timestamp_format" : "formats");
  }
  return time;
}

}  // namespace cubit::source
