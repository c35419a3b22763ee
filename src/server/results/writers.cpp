#include "server/results/writers.hpp"

namespace cubit::results {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{256} << 10;

}  // namespace

void RowWriter::add(std::vector<Column> rows) {
  const std::size_t given = rows.front().size();
  const std::size_t kept = std::min<std::uint64_t>(given, max_rows_ - row_count_);
  truncated_ = truncated_ || kept < given;
  if (kept == 0) {
    return;
  }
  std::vector<Cells> cells(rows.begin(), rows.end());
  for (std::size_t row = 0; row < kept; ++row, ++row_count_) {
    write_row(cells, row);
    if (out_.size() >= kFlushBytes) {
      output_.flush();
    }
  }
}

void CsvWriter::begin(std::span<const sql::ResultColumn> columns) {
  for (const sql::ResultColumn& column : columns) {
    append_csv_text(out_, column.name);
    out_ += ',';
  }
  out_.back() = '\n';
}

void CsvWriter::write_row(std::span<Cells> cells, std::size_t row) {
  for (Cells& column : cells) {
    column.append_csv(out_, row);
    out_ += ',';
  }
  out_.back() = '\n';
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

void JsonWriter::write_row(std::span<Cells> cells, std::size_t row) {
  out_ += row_count_ == 0 ? "[" : ",[";
  for (Cells& column : cells) {
    column.append_json(out_, row);
    out_ += ',';
  }
  out_.back() = ']';
}

void JsonWriter::finish(std::string_view more_json) { out_.append("]").append(more_json).append("}\n"); }

}  // namespace cubit::results
