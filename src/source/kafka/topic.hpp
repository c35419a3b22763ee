#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "source/kafka/offsets.hpp"
#include "source/source.hpp"
#include "sql/transform.hpp"

namespace cubit::source {

class Client;
class Reading;
struct MessageFormat;

/// A SELECT of each table that a transform reads, by its name.
using TableRows = std::map<std::string, std::string>;

/// A streaming table. As a Source it is one part that never changes, and whose rows are those that the topic
/// holds when they are read; builds go by offsets instead, through a Reading. Any thread may call any method.
class Topic final : public Source {
 public:
  /// Connects to nothing yet.
  Topic(const TableDefinition& table, const TableSchema& schema, SourceDefinition origin);
  ~Topic() override;

  const std::string& name() const { return name_; }
  const MessageFormat& format() const { return *format_; }

  /// Its `select` is empty if the table has none.
  const sql::Transform& transform() const { return transform_; }

  /// The share of a build's messages that may be bad.
  double max_bad_share() const { return max_bad_share_; }

  /// Where a cube's first build starts, in the partitions that the table names.
  const Offsets& start_offsets() const { return start_offsets_; }

  /// Stands for what decides a message's rows, beyond the table's meaning and the transform's tables.
  std::string parser_version() const;

  /// What each partition holds now.
  Spans held(Control& control) const;

  /// Whether SQL runs on the parsed messages, so that one may fail there.
  bool evaluates() const;

  /// A SELECT of the table's rows, given one of parsed messages.
  std::string rows_of(const std::string& messages, TableRows tables) const;

  /// The same for all that the topic holds when the SELECT runs.
  std::string all_rows(TableRows tables) const;

  /// A client that goes back to those that are idle when it is let go, unless an exception is under way.
  std::shared_ptr<Client> borrow_client() const;

  Listing list() const override;
  bool is_unchanged(const Part& part) const override;
  std::string select(std::span<const Part> parts, const std::string& predicate,
                     Control& control) const override;
  std::vector<Extent> extents(std::span<const Part> parts, const Partitioning& partitioning,
                              Control& control) const override;
  std::uint64_t expected_rows(std::span<const Part> parts, Control& control) const override;

 private:
  struct IdleClients;

  SourceDefinition origin_;
  std::string name_;
  std::unique_ptr<const MessageFormat> format_;
  std::string avro_schema_;
  sql::Transform transform_;
  double max_bad_share_;
  Offsets start_offsets_;
  std::shared_ptr<IdleClients> idle_;
  std::unique_ptr<Reading> everything_;
};

/// Works out a streaming table's schema. `tables` are those that its transform may read. With a `known`
/// schema it reads nothing. Otherwise it reads any Avro schemas and, if the table declares no columns,
/// samples messages.
TableSchema inspect_topic(const TableDefinition& table, const SourceDefinition& origin,
                          sql::TableColumns tables, const TableSchema* known, Control& control);

/// Whether the columns that were suggested for `was` stand for `table`, so that new samples change no type.
bool keeps_columns(const TableDefinition& was, const TableDefinition& table);

std::string meaning_of_topic(const TableDefinition& table);

}  // namespace cubit::source
