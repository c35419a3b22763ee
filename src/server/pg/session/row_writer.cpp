#include "server/pg/session/row_writer.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "base/parallel.hpp"
#include "server/pg/values/encoder.hpp"
#include "server/pg/wire/replies.hpp"
#include "server/results/slices.hpp"

namespace cubit::pg {
namespace {

std::vector<WireType> wire_types_of(std::span<const sql::ResultColumn> columns, const Formats& formats) {
  constexpr std::size_t kMaxColumns = std::numeric_limits<std::int16_t>::max();
  if (columns.size() > kMaxColumns) {
    throw Error(state::kLimit, "A result can have at most {} columns.", kMaxColumns);
  }
  formats.require_count(columns.size());
  std::vector<WireType> types;
  types.reserve(columns.size());
  for (const sql::ResultColumn& column : columns) {
    types.push_back(wire_type_named(column.type_name));
  }
  return types;
}

}  // namespace

std::vector<WireType> put_row_description(std::string& out, std::span<const sql::ResultColumn> columns,
                                          const Formats& formats) {
  std::vector<WireType> types = wire_types_of(columns, formats);
  put_reply(out, Reply::kRowDescription, [&] {
    put(out, static_cast<std::int16_t>(columns.size()));
    for (std::size_t index = 0; index < columns.size(); ++index) {
      put_string(out, columns[index].name);
      put<Oid>(out, 0);  // It is no table's column.
      put<std::int16_t>(out, 0);
      put(out, types[index].oid());
      put(out, types[index].size());
      put(out, types[index].modifier);
      put<std::int16_t>(out, formats.is_binary(index) ? 1 : 0);
    }
  });
  return types;
}

void RowWriter::begin(std::span<const sql::ResultColumn> columns) {
  actual_ = describes_ ? put_row_description(connection_.output(), columns, formats_)
                       : wire_types_of(columns, formats_);
  if (describes_ || promised_.empty()) {
    promised_ = actual_;
  } else if (promised_.size() != actual_.size()) {
    throw StaleStatement();
  }
}

void RowWriter::write(const std::vector<Column>& batch, Rows rows) {
  const auto write = [&](std::span<const Column> slice, std::size_t /*position*/, std::string& out) {
    put_rows(out, slice);
  };
  results::write_in_slices(batch, rows, thread_count(), connection_.output(), write, [&] {
    if (connection_.output().size() >= kFlushBytes) {
      connection_.flush();
    }
  });
  rows_written_ += rows.size();
}

void RowWriter::put_rows(std::string& text, std::span<const Column> batch) const {
  std::vector<std::optional<Encoder>> encoders(batch.size());
  for (std::size_t index = 0; index < batch.size(); ++index) {
    encoders[index].emplace(batch[index], actual_[index], promised_[index], formats_.is_binary(index));
  }
  results::Appender out(text);
  for (std::size_t row = 0; row < batch.front().size(); ++row) {
    put_reply(out, Reply::kDataRow, [&] {
      put(out, static_cast<std::int16_t>(batch.size()));
      for (std::optional<Encoder>& encoder : encoders) {
        encoder->put_value(out, row);
      }
    });
  }
}

}  // namespace cubit::pg
