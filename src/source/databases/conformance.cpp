#include "source/databases/conformance.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <functional>
#include <random>

#include "base/text.hpp"
#include "model/text/value.hpp"
#include "source/databases/clients/values.hpp"
#include "source/databases/pushdown.hpp"
#include "source/databases/specimens.hpp"
#include "source/databases/view.hpp"
#include "sql/statement.hpp"

namespace cubit::source::databases {
namespace {

using Lines = std::vector<std::string>;

// The first rows hold each pair of usual values, NULL among them. A few of extremes follow.
constexpr std::size_t kUsualValues = 19;
constexpr std::size_t kUsualRows = kUsualValues * kUsualValues;
constexpr std::size_t kRows = kUsualRows + 9;

/// The value of a row in the first or the second column of a kind; null for NULL.
const std::string* specimen_at(const Specimens& specimens, std::size_t row, bool second) {
  const std::vector<std::string>& values = row < kUsualRows ? specimens.usual : specimens.extremes;
  const std::size_t base = row < kUsualRows ? kUsualValues : 3;
  const std::size_t index = (second ? row : row / base) % base % (values.size() + 1);
  return index == values.size() ? nullptr : &values[index];
}

/// Sorted, as no query here has an order.
Lines lines_of(const sql::Result& result) {
  Lines lines(result.row_count());
  for (const Column& column : result.values) {
    const Column texts = sql::to_text(column);
    for (std::size_t row = 0; row < lines.size(); ++row) {
      lines[row] += (texts.is_null(row) ? "NULL" : quote_text(text_at(texts, row))) + ' ';
    }
  }
  std::ranges::sort(lines);
  return lines;
}

std::string difference(const Lines& expected, const Lines& actual) {
  constexpr std::size_t kLongest = 600;
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && found == actual.end()) {
    return {};
  }
  return fmt::format("Expected the row {}, but found {}.",
                     wanted == expected.end() ? "(none)" : wanted->substr(0, kLongest),
                     found == actual.end() ? "(none)" : found->substr(0, kLongest));
}

/// Parsing the expected values anew for each query would take most of the test's time.
class StoredRows final : public sql::Feed {
 public:
  StoredRows(std::vector<ColumnDefinition> columns, sql::Result rows)
      : columns_(std::move(columns)), rows_(std::move(rows)) {}

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override { return columns_; }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& /*run*/) const override {
    return {[&] { return std::make_unique<Reader>(rows_, request); }};
  }

 private:
  class Reader final : public sql::FeedReader {
   public:
    Reader(const sql::Result& rows, const sql::FeedRequest& request) : rows_(rows), request_(request) {}

    std::size_t read(std::vector<Column>& columns) override {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        columns[index].append(rows_.values[request_.columns[index]], Rows::range(0, left_));
      }
      return std::exchange(left_, 0);
    }

   private:
    const sql::Result& rows_;
    const sql::FeedRequest& request_;
    std::size_t left_ = kRows;
  };

  std::vector<ColumnDefinition> columns_;
  sql::Result rows_;
};

class Trial {
 public:
  Trial(const SourceDefinition& source, Control& control)
      : control_(control),
        endpoint_(source),
        writer_(endpoint_.connect_to_write()),
        specimens_(specimens_for(dialect())),
        table_{source, {.name = {fmt::format("cubit_conformance_{}", std::random_device()())}}} {
    std::string columns;
    for (const Specimens& one : specimens_) {
      columns += fmt::format(", a_{0} {1}, b_{0} {1}", one.kind, dialect().rule_for(one.type).column);
    }
    write("CREATE TABLE {} (id INTEGER PRIMARY KEY" + columns + ')');
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  ~Trial() {
    view_.reset();
    try {
      Control uncancelled;
      endpoint_.connect_to_write()->execute("DROP TABLE " + table_.definition.name.text, uncancelled);
    } catch (
        const std::exception&) {  // NOLINT(bugprone-empty-catch): the connection's loss is reported already.
    }
  }

  std::vector<Finding> run() && {
    if (check("The catalog finds a table, and literals fill it", &Trial::fill_table) &&
        check("Values arrive whole", &Trial::read_values)) {
      check("One statement reads two tables at once", &Trial::read_twice);
      view_ = open_view(table_.origin, control_);
      for (const std::string& query : queries_for(dialect(), specimens_)) {
        check(fill(query, "true"), [&](Trial&) { return compare(query); });
      }
      view_.reset();
      check("A checksum notices a change in any column", &Trial::change_columns);
      check("A snapshot hides later changes", &Trial::change_under_snapshot);
      check("Each row of a larger table arrives once", &Trial::read_many);
    }
    return std::move(findings_);
  }

 private:
  const DatabaseDialect& dialect() const { return endpoint_.dialect(); }
  void write(const std::string& statement) {
    writer_->execute(fill(statement, table_.definition.name.text), control_);
  }
  Lines query(const std::string& select) { return lines_of(database_.query(select, control_)); }

  /// `problem` gives nothing if the check does not apply.
  bool check(std::string name, const std::function<std::optional<std::string>(Trial&)>& problem) {
    try {
      if (std::optional<std::string> found = problem(*this)) {
        findings_.push_back({std::move(name), *std::move(found)});
      }
    } catch (const UserError& error) {
      control_.check();
      findings_.push_back({std::move(name), error.what()});
      view_ = view_ ? open_view(table_.origin, control_) : nullptr;
    }
    return findings_.back().problem.empty();
  }

  std::string remote_literal(const Specimens& specimens, const std::string* text) const {
    if (text == nullptr) {
      return "NULL";
    }
    Column value(specimens.type, 1);
    ensure(set_from_text(*text, value, 0), "a specimen does not fit its type");
    const auto literal =
        specimens.kind == "boolean" ? std::nullopt : dialect().literal(specimens.type, value.value(0));
    return literal.value_or(quote_text(*text));
  }

  std::string local_literal(const Specimens& specimens, const std::string* text) const {
    const std::string bytes = text == nullptr ? "NULL" : "unhex('" + boost::algorithm::hex(*text) + "')";
    const auto column = std::ranges::find_if(
        table_.schema.columns, [&](auto one) { return same_name(one.name, "a_" + specimens.kind); });
    return fmt::format("CAST({} AS {})", specimens.kind == "blob" ? bytes : "decode(" + bytes + ')',
                       column->type);
  }

  std::optional<std::string> fill_table() {
    table_.schema = inspect_table(table_.origin, table_.definition, control_);
    if (table_.schema.columns.size() != 1 + (2 * specimens_.size())) {
      return fmt::format("The catalog lists {} columns of {}.", table_.schema.columns.size(),
                         1 + (2 * specimens_.size()));
    }
    Lines remote;
    Lines local;
    for (std::size_t row = 0; row < kRows; ++row) {
      remote.push_back(fmt::format("({}", row));
      local.push_back(fmt::format("({}::{}", row, table_.schema.columns.front().type));
      for (const Specimens& one : specimens_) {
        for (const bool second : {false, true}) {
          remote.back() += ", " + remote_literal(one, specimen_at(one, row, second));
          local.back() += ", " + local_literal(one, specimen_at(one, row, second));
        }
      }
    }
    write("INSERT INTO {} VALUES " + join(remote, "), ") + ')');
    std::vector<std::string> names;
    std::ranges::transform(table_.schema.columns, std::back_inserter(names),
                           [](auto one) { return quote_name(one.name); });
    const std::string values = fmt::format("FROM (VALUES {})) v({})", join(local, "), "), join(names, ", "));
    expected_.emplace(std::make_shared<StoredRows>(table_.schema.columns, database_.query(values, control_)));
    database_.define_table("t", table_.schema.columns);
    live_ = open_live(table_);
    return "";
  }

  std::string rows_of(const Source& source) { return source.select(source.list().parts, "", control_); }
  std::unique_ptr<Source> in_view(const ViewPtr& view) {
    return open_checked(table_, view, live_->list(), std::nullopt);
  }

  std::optional<std::string> read_values() {
    for (const ColumnDefinition& column : table_.schema.columns) {
      const std::string select = fmt::format("SELECT id, {} FROM ({{}})", quote_name(column.name));
      const std::string problem =
          difference(query(fill(select, expected_.value().select())), query(fill(select, rows_of(*live_))));
      if (!problem.empty()) {
        return fmt::format("In {}: {}", column.name, problem);
      }
    }
    return "";
  }

  std::optional<std::string> read_twice() {
    const ViewPtr view = open_view(table_.origin, control_);
    const Select ids{{{"id", {TypeId::kBigInt}}}, table_.definition.name.text};
    const std::array readers = {view->stream(ids, control_), view->stream(ids, control_)};
    for (const auto& reader : readers) {
      std::size_t rows = 0;
      for (std::size_t more = 1; more > 0; rows += more) {
        std::vector<Column> batch = columns_for(ids.outputs);
        more = reader->read(batch);
      }
      if (rows != kRows) {
        return fmt::format("A reader gave {} rows of {}.", rows, kRows);
      }
    }
    return "";
  }

  /// Nothing if it fails on a value.
  std::optional<Lines> answer(sql::Statement& statement, const std::string& rows) {
    try {
      sql::Result result;
      statement.run([&](const std::string&) { return rows; }, result, control_);
      return lines_of(result);
    } catch (const UserError& error) {
      if (error.code() != ErrorCode::kEvaluation) {
        throw;
      }
      return std::nullopt;
    }
  }

  /// Whether the database computed the statement's aggregation. It may fail, or be in doubt, on extremes.
  bool push_down(sql::Statement& statement, const Pushdown& pushdown, bool has_extremes) {
    try {
      if (auto result = pushdown.run(control_)) {
        statement.answer(0, *std::move(result));
        return true;
      }
    } catch (const UserError&) {
      if (!has_extremes) {
        throw;
      }
      view_ = open_view(table_.origin, control_);
    }
    return false;
  }

  std::optional<std::string> compare(const std::string& form) {
    for (const bool has_extremes : {false, true}) {
      const Text text{fill(form, has_extremes ? "true" : fmt::format("id < {}", kUsualRows))};
      std::optional<sql::Statement> statement;
      try {
        statement.emplace(database_, text);
      } catch (const UserError&) {
        return std::nullopt;
      }
      if (!statement->aggregations().empty()) {
        const sql::Aggregation& aggregation = statement->aggregations().front();
        const Pushdown pushdown(view_, aggregation, std::vector(aggregation.relations.size(), table_),
                                control_);
        if (!pushdown.obstacle().empty()) {
          return std::nullopt;
        }
        if (!push_down(*statement, pushdown, has_extremes)) {
          continue;
        }
      }
      const std::optional<Lines> actual = answer(*statement, rows_of(*in_view(view_)));
      const std::optional<Lines> expected =
          answer(statement.emplace(database_, text), expected_.value().select());
      if (expected != actual) {
        return expected && actual ? difference(*expected, *actual)
                                  : "It fails in one place, but not in the other.";
      }
    }
    return "";
  }

  std::string checksum(const ViewPtr& view, const std::string& column) {
    return check_table(database_, table_, view, {{"id", column}}, {}, control_).parts.front().signature;
  }

  std::optional<std::string> change_columns() {
    for (const Specimens& one : specimens_) {
      Lines sums;
      for (std::size_t index = 0; index <= one.usual.size(); ++index) {
        const std::string* value = index == one.usual.size() ? nullptr : &one.usual[index];
        write(fmt::format("UPDATE {{}} SET a_{} = {} WHERE id = 0", one.kind, remote_literal(one, value)));
        sums.push_back(checksum(open_view(table_.origin, control_), "a_" + one.kind));
        if (std::ranges::count(sums, sums.back()) > 1) {
          return fmt::format("It missed that a {} became {}.", one.kind,
                             value == nullptr ? "NULL" : excerpt(*value));
        }
      }
    }
    return "";
  }

  std::optional<std::string> change_under_snapshot() {
    const ViewPtr view = open_view(table_.origin, control_);
    const std::unique_ptr<Source> source = in_view(view);
    const std::string ids = "SELECT id FROM (" + rows_of(*source) + ')';
    const Lines before = query(ids);
    try {
      write("UPDATE {} SET id = -1 WHERE id = 0");
    } catch (const UserError&) {
      return "";  // A snapshot may also keep writers out.
    }
    return difference(before, query(ids));
  }

  std::optional<std::string> read_many() {
    write("DELETE FROM {}");
    write("INSERT INTO {} (id) VALUES (0)");
    constexpr int kManyRows = 32'768;
    for (int rows = 1; rows < kManyRows; rows *= 2) {
      write(fmt::format("INSERT INTO {{}} (id) SELECT id + {} FROM {{}}", rows));
    }
    DatabaseTable split = table_;
    split.definition.options["split_by"] = {"id"};
    return difference(query(fmt::format("FROM range({})", kManyRows)),
                      query("SELECT id FROM (" + rows_of(*open_live(split)) + ')'));
  }

  Control& control_;
  Endpoint endpoint_;
  std::unique_ptr<Connection> writer_;
  std::vector<Specimens> specimens_;
  DatabaseTable table_;
  sql::Database database_{sql::DatabaseOptions()};
  std::optional<sql::RegisteredFeed> expected_;
  std::unique_ptr<Source> live_;
  ViewPtr view_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check_conformance(const SourceDefinition& source, Control& control) {
  return Trial(source, control).run();
}

}  // namespace cubit::source::databases
