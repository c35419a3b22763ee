#include "server/results/kylin_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>

namespace cubit::results {
namespace {

constexpr KylinType kWideInteger{"DECIMAL", 3, 38};
constexpr std::size_t kMillisecondDigits = 3;

bool fits_bigint(std::string_view digits) {
  std::int64_t number = 0;
  return digits.size() < 19 || std::from_chars(digits.begin(), digits.end(), number).ec == std::errc();
}

/// As Java spells a double.
std::string_view respelled(std::string_view number) {
  if (number.ends_with("inf")) {
    return number.starts_with('-') ? "-Infinity" : "Infinity";
  }
  return number.ends_with("nan") ? "NaN" : number;
}

}  // namespace

KylinType kylin_type_of(Type type) {
  using enum TypeId;
  switch (type.id) {
    case kBoolean:
      return {"BOOLEAN", 16, 1};
    case kTinyInt:
      return {"TINYINT", -6, 3};
    case kSmallInt:
    case kUTinyInt:
      return {"SMALLINT", 5, 5};
    case kInteger:
    case kUSmallInt:
      return {"INTEGER", 4, 10};
    case kBigInt:
    case kUInteger:
    case kUBigInt:
    case kHugeInt:
      return {"BIGINT", -5, 19};
    case kDecimal:
      return {"DECIMAL", 3, type.precision, type.scale};
    case kFloat:
      return {"FLOAT", 6, 15};
    case kDouble:
      return {"DOUBLE", 8, 15};
    case kDate:
      return {"DATE", 91};
    case kTime:
      return {"TIME", 92};
    case kTimestamp:
    case kTimestampS:
    case kTimestampMs:
    case kTimestampNs:
    case kTimestampTz:
      return {"TIMESTAMP", 93, 3};
    default:
      return {"VARCHAR", 12, 256};
  }
}

void KylinWriter::begin(std::span<const sql::ResultColumn> columns) {
  RowWriter::begin(columns);
  for (const sql::ResultColumn& column : columns) {
    types_.push_back(kylin_type_of(column.type));
  }
  out_ += R"({"results":[)";
}

void KylinWriter::write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) {
  out += number == 0 ? std::string_view("[") : std::string_view(",[");
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column].is_null(row)) {
      out += "null";
    } else if (columns_[column].type.layout() == Layout::kString) {
      append_json_string(out, cells[column].text(row));
    } else {
      out += '"';
      write_cell(out, column, cells[column], row);
      out += '"';
    }
    out += ',';
  }
  out.back() = ']';
}

void KylinWriter::write_cell(Appender& out, std::size_t column, Cells& cells, std::size_t row) {
  const TypeId id = columns_[column].type.id;
  if (id == TypeId::kFloat || id == TypeId::kDouble) {
    out += respelled(cells.text(row));
  } else if (id >= TypeId::kTime && id <= TypeId::kTimestampTz) {
    const std::string_view text = cells.text(row);
    write_time(out, text.substr(0, text.find('+')), id == TypeId::kTime ? 0 : kMillisecondDigits);
  } else {
    const std::size_t start = out.size();
    cells.append_text(out, row);
    if ((id == TypeId::kHugeInt || id == TypeId::kUBigInt) &&
        !fits_bigint({out.data() + start, out.size() - start})) {
      const std::scoped_lock lock(widening_);
      types_[column] = kWideInteger;
    }
  }
}

// The JDBC driver reads the fraction as a count of milliseconds, so that .5 would be .005.
void KylinWriter::write_time(Appender& out, std::string_view text, std::size_t digits_for_driver) const {
  const std::size_t point = std::min(text.find('.'), text.size());
  out += text.substr(0, point);
  const std::string_view fraction =
      text.substr(std::min(point + 1, text.size()), for_driver_ ? digits_for_driver : text.size());
  if (!fraction.empty()) {
    ((out += '.') += fraction) +=
        std::string_view("000").substr(std::min(fraction.size(), kMillisecondDigits));
  }
}

void KylinWriter::finish(std::string_view more_json) {
  out_ += R"(],"columnMetas":[)";
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const KylinType& type = types_[column];
    out_ += column == 0 ? R"({"label":)" : R"(,{"label":)";
    append_json_string(out_, columns_[column].name);
    out_ += R"(,"name":)";
    append_json_string(out_, columns_[column].name);
    out_ += fmt::format(
        FMT_COMPILE(R"(,"columnType":{},"columnTypeName":"{}","precision":{},"scale":{},"displaySize":{},)"),
        type.code, type.name, type.precision, type.scale, type.precision);
    out_ += R"("isNullable":1,"schemaName":null,"catelogName":null,"tableName":null,"autoIncrement":false,)"
            R"("caseSensitive":true,"searchable":false,"currency":false,"signed":true,"readOnly":true,)"
            R"("writable":false,"definitelyWritable":false})";
  }
  out_.append("]").append(more_json).append("}");
}

}  // namespace cubit::results
