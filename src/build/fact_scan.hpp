#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "build/run.hpp"
#include "sql/scan.hpp"

namespace cubit::build {

/// Reads the fact table in parallel and turns its rows into codes. Joins are look-ups in the branches;
/// only an expression over several tables leaves its joins to DuckDB.
class FactScan final : private sql::ScanSink {
 public:
  /// When a run holds more than `max_run_bytes`, it goes to `spill` and a new one starts.
  FactScan(const Lookups::Impl& lookups, GlobalDictionaries& dictionaries, std::size_t max_run_bytes,
           std::function<void(Run&&)> spill, Control& control);

  const Seen& seen() const { return seen_; }

  /// Gives the last run.
  std::unique_ptr<Run> read(sql::Database& database, const std::string& facts);

 private:
  class Consumer;

  /// Where the values of a dimension or an input come from.
  struct Source {
    std::optional<LookupOrigin> lookup;
    std::size_t column = 0;             ///< Of the scan, if not from a lookup.
    std::optional<std::size_t> key_of;  ///< The branch that is joined by just that column.
  };

  std::unique_ptr<sql::ScanConsumer> make_consumer() override;
  std::size_t select(const BoundExpr& expr, std::string sql);
  Source source_of(const BoundExpr& expr);
  std::string from_clause(const std::string& facts) const;
  void spill_if_full();

  /// Also notes which lookup rows those reach, since a change to one could bring them back.
  bool filter_drops_rows(sql::Database& database, const std::string& facts);

  const Lookups::Impl& lookups_;
  GlobalDictionaries& dictionaries_;
  std::size_t max_run_bytes_;
  std::function<void(Run&&)> spill_;
  Control& control_;

  std::vector<std::string> selected_;
  std::set<int> joined_nodes_;
  std::string filter_;
  bool filter_reads_lookups_ = false;
  std::vector<std::vector<std::size_t>> key_columns_;  ///< For each branch. They are selected first.
  std::size_t key_column_count_ = 0;
  std::vector<Source> dimensions_;
  std::vector<Source> arguments_;
  bool keys_only_ = false;
  Seen seen_;

  /// Held shared while a batch is added, and exclusively while the run is replaced.
  std::shared_mutex run_mutex_;
  std::unique_ptr<Run> run_;
  std::size_t runs_started_ = 1;
  std::atomic<bool> full_ = false;
};

}  // namespace cubit::build
