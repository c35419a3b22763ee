#include "server/results/writers.hpp"

#include "base/parallel.hpp"
#include "server/results/slices.hpp"

namespace cubit::results {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{256} << 10;

}  // namespace

void RowWriter::add(std::vector<Column> rows) {
  const std::size_t given = rows.front().size();
  const std::size_t kept = std::min<std::uint64_t>(given, max_rows_ - row_count_);
  truncated_ = truncated_ || kept < given;
  const auto write = [&](std::span<const Column> slice, std::size_t position, std::string& text) {
    std::vector<Cells> cells(slice.begin(), slice.end());
    Appender out(text);
    for (std::size_t row = 0, count = slice.front().size(); row < count; ++row) {
      write_row(out, cells, row, row_count_ + position + row);
    }
  };
  write_in_slices(rows, Rows::range(0, kept), needs_order() ? 1 : thread_count(), out_, write, [&] {
    if (out_.size() >= kFlushBytes) {
      output_.flush();
    }
  });
  row_count_ += kept;
}

void CsvWriter::begin(std::span<const sql::ResultColumn> columns) {
  Appender out(out_);
  for (const sql::ResultColumn& column : columns) {
    append_csv_text(out, column.name);
    out += ',';
  }
  out.back() = '\n';
}

void CsvWriter::write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t /*number*/) {
  for (Cells& column : cells) {
    column.append_csv(out, row);
    out += ',';
  }
  out.back() = '\n';
}

void JsonWriter::begin(std::span<const sql::ResultColumn> columns) {
  out_ += R"({"columns":[)";
  for (const sql::ResultColumn& column : columns) {
    out_ += R"({"name":)";
    append_json_string(out_, column.name);
    out_ += R"(,"type":)";
    append_json_string(out_, column.type_name);
    out_ += "},";
  }
  out_.back() = ']';
  out_ += R"(,"rows":[)";
}

void JsonWriter::write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) {
  out += number == 0 ? std::string_view("[") : std::string_view(",[");
  for (Cells& column : cells) {
    column.append_json(out, row);
    out += ',';
  }
  out.back() = ']';
}

void JsonWriter::finish(std::string_view more_json) { out_.append("]").append(more_json).append("}\n"); }

}  // namespace cubit::results
