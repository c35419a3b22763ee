#include "source/databases/table_source.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/text.hpp"
#include "base/time_set.hpp"
#include "source/databases/reading.hpp"
#include "source/databases/statement_views.hpp"
#include "source/databases/translator.hpp"
#include "sql/statement.hpp"

namespace cubit::source::databases {
namespace {

using sql::Expr;
using sql::ExprPtr;

/// A part is called "sales[2024-01-31]", "sales[no time]" or "sales". Its signature is "rows:checksum".
constexpr std::string_view kNoTime = "[no time]";
constexpr const char* kNoRows = "0:";

/// Reading a row of a database takes about as long as this many bytes of a file.
constexpr std::uint64_t kBytesToARow = 200;

std::uint64_t rows_of(const Part& part) {
  std::uint64_t rows = 0;
  std::from_chars(part.signature.data(), part.signature.data() + part.signature.size(), rows);
  return rows;
}

/// Empty if it is not the part of a day.
TimeRange range_of(const Part& part, const Partitioning& partitioning) {
  const std::size_t open = part.name.rfind('[');
  if (open == std::string::npos || !part.name.ends_with(']')) {
    return {0, 0};
  }
  if (part.name.ends_with(kNoTime)) {
    return kTimeless;
  }
  const Time day = parse_time(part.name.substr(open + 1, part.name.size() - open - 2));
  return {day, std::max(day + kDay, partitioning.next_time(day))};
}

class TableFeed final : public sql::Feed {
 public:
  TableFeed(DatabaseTable table, ViewPtr view, std::uint64_t rows)
      : table_(std::move(table)), view_(std::move(view)), rows_(rows) {}

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override {
    return table_.schema.columns;
  }

  std::uint64_t expected_rows(const std::string& /*argument*/) const override { return rows_; }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& run) const override {
    const ViewPtr view = view_ ? view_ : view_under(run, table_.origin);
    const RemoteTable remote = open_table(*view, table_.definition, table_.schema, run);
    std::vector<const RemoteColumn*> columns;
    columns.reserve(request.columns.size());
    for (const std::size_t index : request.columns) {
      columns.push_back(remote.find(table_.schema.columns[index].name));
    }
    const auto& options = table_.definition.options;
    return read_table(view, remote, columns, request,
                      options.contains("split_by") ? options.at("split_by").text : "", run);
  }

 private:
  DatabaseTable table_;
  ViewPtr view_;
  std::uint64_t rows_;
};

/// The rows of one SELECT that the database runs.
class SelectFeed final : public sql::Feed {
 public:
  SelectFeed(ViewPtr view, Select select) : view_(std::move(view)), select_(std::move(select)) {}

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override {
    std::vector<ColumnDefinition> columns;
    columns.reserve(select_.outputs.size());
    for (const Output& output : select_.outputs) {
      columns.push_back({fmt::format("c{}", columns.size()), output.wanted().name()});
    }
    return columns;
  }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& run) const override {
    Select select{.from = select_.from};
    for (const std::size_t index : request.columns) {
      select.outputs.push_back(select_.outputs[index]);
    }
    return {[view = view_, select, &run] { return view->stream(select, run); }};
  }

 private:
  ViewPtr view_;
  Select select_;
};

class TableSource final : public Source {
 public:
  TableSource(DatabaseTable table, ViewPtr view, Listing listing, std::optional<Partitioning> partitioning)
      : listing_(std::move(listing)),
        partitioning_(std::move(partitioning)),
        feed_(std::make_shared<TableFeed>(std::move(table), std::move(view), total_rows(listing_.parts))) {}

  Listing list() const override { return listing_; }

  /// A job reads in the snapshot that it checked, and a query is meant to see the rows as they are.
  bool is_unchanged(const Part& /*part*/) const override { return true; }

  std::string select(std::span<const Part> parts, const std::string& predicate,
                     Control& /*control*/) const override {
    std::vector<std::string> conditions;
    if (parts.empty()) {
      conditions.emplace_back("false");
    } else if (partitioning_ && parts.size() < listing_.parts.size()) {
      conditions.push_back('(' + partitioning_->predicate(times_of(parts, *partitioning_).ranges()) + ')');
    }
    if (!predicate.empty()) {
      conditions.push_back('(' + predicate + ')');
    }
    return feed_.select() + where(conditions);
  }

  std::vector<Extent> extents(std::span<const Part> parts, const Partitioning& partitioning,
                              Control& /*control*/) const override {
    std::vector<Extent> extents;
    for (const Part& part : parts) {
      const TimeRange range = partitioning_ ? range_of(part, partitioning) : TimeRange{};
      Extent& extent = extents.emplace_back(Extent{.rows = rows_of(part)});
      if (part.signature != kNoRows) {
        extent.timeless = range.start == kOpenStart;
        extent.times = range == kTimeless ? std::nullopt : std::optional(range);
      }
    }
    return extents;
  }

  std::uint64_t expected_rows(std::span<const Part> parts, Control& /*control*/) const override {
    return total_rows(parts);
  }

 private:
  static std::uint64_t total_rows(std::span<const Part> parts) {
    std::uint64_t rows = 0;
    for (const Part& part : parts) {
      rows += rows_of(part);
    }
    return rows;
  }

  /// Neighbours in the listing share one range, whatever days without rows lie between them.
  TimeSet times_of(std::span<const Part> parts, const Partitioning& partitioning) const {
    TimeSet times;
    std::ptrdiff_t previous = -2;
    TimeRange run;
    for (const Part& part : parts) {
      const std::ptrdiff_t position =
          std::ranges::lower_bound(listing_.parts, part.name, {}, &Part::name) - listing_.parts.begin();
      const TimeRange range = range_of(part, partitioning);
      run = position == previous + 1 && range != kTimeless && run != kTimeless ? run.hull(range) : range;
      times.add(run);
      previous = position;
    }
    return times;
  }

  Listing listing_;
  std::optional<Partitioning> partitioning_;
  sql::RegisteredFeed feed_;
};

ExprPtr call(std::string name, Type type, std::vector<ExprPtr> arguments) {
  return std::make_shared<Expr>(Expr{
      .kind = Expr::Kind::kCall, .type = type, .name = std::move(name), .arguments = std::move(arguments)});
}

/// SQL for a value of the partition column that lies in the same day, and that few rows differ in.
std::optional<std::string> day_key(const DatabaseDialect& dialect, const RemoteTable& table,
                                   const RemoteColumn& column, const Partitioning& partitioning) {
  const Type type = column.type;
  const ExprPtr exact = std::make_shared<Expr>(
      Expr{.kind = Expr::Kind::kColumn, .type = type, .name = column.name, .relation = 0});
  ExprPtr coarse = exact;
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    coarse = call("date_trunc", type,
                  {std::make_shared<Expr>(Expr{.type = {TypeId::kVarchar}, .value = "day"}), exact});
  } else if (partitioning.values_per_day() != 0) {
    const ExprPtr day =
        std::make_shared<Expr>(Expr{.type = {TypeId::kBigInt}, .value = partitioning.values_per_day()});
    const auto apply = [&](const char* name, ExprPtr left, ExprPtr right) {
      return call(name, day->type, {std::move(left), std::move(right)});
    };
    coarse = apply("-", exact, apply("%", apply("+", apply("%", exact, day), day), day));
  }
  Translator translator(dialect, {&table});
  const std::optional<std::string> key = translator.value(*coarse);
  return !column.rule.unsure.empty() ? std::nullopt : key ? key : translator.value(*exact);
}

/// A count, a checksum and, with a partitioning, the day's key; nothing if the database cannot compute them.
std::optional<Select> remote_sums(const DatabaseDialect& dialect, const RemoteTable& table,
                                  const Interest& interest) {
  std::vector<const RemoteColumn*> columns;
  std::ranges::transform(interest.columns, std::back_inserter(columns),
                         [&](auto name) { return table.find(name); });
  const std::string checksum = row_checksum(dialect, table, columns);
  if (checksum.empty()) {
    return std::nullopt;
  }
  Select select{{{"COUNT(*)", {TypeId::kBigInt}}, {"SUM(q.h)", {TypeId::kHugeInt}}}};
  const std::string from = table.sql + ' ' + alias_of(0);
  if (!interest.partitioning) {
    select.from = fmt::format("(SELECT {} AS h FROM {}) q", checksum, from);
    return select;
  }
  const RemoteColumn& column = *table.find(interest.partitioning->columns().front());
  const std::optional<std::string> key = day_key(dialect, table, column, *interest.partitioning);
  if (!key) {
    return std::nullopt;
  }
  select.outputs.push_back(table.output(column, dialect));
  select.outputs.back().sql = "q.k";
  Translator translator(dialect, {&table});
  std::vector<std::string> conditions;
  for (const ExprPtr& filter : interest.filters) {
    if (std::optional<std::string> condition = translator.filter(*filter)) {
      conditions.push_back(*std::move(condition));
    }
  }
  select.from = fmt::format("(SELECT {} AS h, {} AS k FROM {}{}) q GROUP BY q.k", checksum, *key, from,
                            where(conditions));
  return select;
}

/// The same from the rows themselves, one by one.
std::string local_sums(const std::string& rows, const Interest& interest) {
  std::vector<std::string> values = {"0"};
  std::ranges::transform(interest.columns, std::back_inserter(values), quote_name);
  return fmt::format("SELECT 1 AS c0, md5_number_lower(CAST(row({}) AS VARCHAR)) AS c1, {} AS c2 FROM ({})",
                     join(values, ", "),
                     interest.partitioning ? quote_name(interest.partitioning->columns().front()) : "0",
                     rows);
}

/// For each day of `sums`: its start, or NULL if it has none; and its signature.
std::string signatures(const std::string& sums, const std::optional<Partitioning>& partitioning) {
  const std::string signature = "sum(\"cubit rows\") || ':' || sum(\"cubit checksum\")";
  const std::string renamed = "c0 AS \"cubit rows\", c1 AS \"cubit checksum\"";
  if (!partitioning) {
    return fmt::format("SELECT 0::BIGINT, COALESCE({}, '{}') FROM (SELECT {} FROM ({}))", signature, kNoRows,
                       renamed, sums);
  }
  return fmt::format(
      "SELECT (t - (t % {0} + {0}) % {0})::BIGINT, {1} FROM (SELECT \"cubit rows\", \"cubit checksum\", {2} "
      "AS t FROM (SELECT {3}, c2 AS {4} FROM ({5}))) GROUP BY 1",
      kDay, signature, partitioning->without_time_column().time_sql(), renamed,
      quote_name(partitioning->columns().front()), sums);
}

}  // namespace

ViewPtr open_view(const SourceDefinition& source, Control& control) {
  return std::make_shared<View>(source, control);
}

TableSchema inspect_table(const SourceDefinition& origin, const TableDefinition& table, Control& control) {
  View view(origin, control);
  return inspect(view, table, control);
}

std::unique_ptr<Source> open_live(DatabaseTable table) {
  Listing listing{{{table.definition.name.text, "live"}}};
  return open_checked(std::move(table), nullptr, std::move(listing), std::nullopt);
}

Listing check_table(sql::Database& database, const DatabaseTable& table, const ViewPtr& view,
                    const Interest& interest, const std::vector<std::string>& known, Control& control) {
  const std::optional<Select> remote =
      remote_sums(view->dialect(), open_table(*view, table.definition, table.schema, control), interest);
  const sql::RegisteredFeed feed(remote
                                     ? std::shared_ptr<sql::Feed>(std::make_shared<SelectFeed>(view, *remote))
                                     : std::make_shared<TableFeed>(table, view, 0));
  const sql::Result days = database.query(
      signatures(remote ? feed.select() : local_sums(feed.select(), interest), interest.partitioning),
      control);

  std::map<std::string, std::string> found;
  for (const std::string& name : known) {
    found[name] = kNoRows;
  }
  for (std::size_t row = 0; row < days.row_count(); ++row) {
    const Column& starts = days.values[0];
    const std::string day = !interest.partitioning ? ""
                            : starts.is_null(row)  ? std::string(kNoTime)
                                                   : '[' + format_time(starts.values<Time>()[row]) + ']';
    found[lower_case(table.definition.name.text) + day] = text_at(days.values[1], row);
  }
  Listing listing;
  for (const auto& [name, signature] : found) {
    Part& part = listing.parts.emplace_back(Part{name, signature});
    part.bytes = rows_of(part) * kBytesToARow;
  }
  return listing;
}

bool is_emptied(const Part& part) { return part.signature == kNoRows && !part.name.ends_with(kNoTime); }

std::set<std::string> shrunken_days(sql::Database& database, const DatabaseTable& table,
                                    const Partitioning& partitioning, std::span<const Part> days,
                                    Control& control) {
  TimeSet times;
  std::vector<std::string> names;
  for (const Part& day : days) {
    times.add(range_of(day, partitioning));
    names.push_back(day.name);
  }
  const std::string predicate = partitioning.without_time_column().predicate(times.hull());
  const sql::Statement bound(
      database, {fmt::format("SELECT count(*) FROM {} WHERE {}", quote_name(table.definition.name.text),
                             predicate.empty() ? "true" : predicate)});
  Interest interest{.partitioning = partitioning};
  if (!bound.aggregations().empty()) {
    interest.filters = bound.aggregations().front().filters;
  }
  const Listing now =
      check_table(database, table, view_under(control, table.origin), interest, names, control);
  std::set<std::string> shrunken;
  for (const Part& day : days) {
    if (rows_of(*std::ranges::lower_bound(now.parts, day.name, {}, &Part::name)) < rows_of(day)) {
      shrunken.insert(day.name);
    }
  }
  return shrunken;
}

std::unique_ptr<Source> open_checked(DatabaseTable table, ViewPtr view, Listing listing,
                                     std::optional<Partitioning> partitioning) {
  return std::make_unique<TableSource>(std::move(table), std::move(view), std::move(listing),
                                       std::move(partitioning));
}

}  // namespace cubit::source::databases
