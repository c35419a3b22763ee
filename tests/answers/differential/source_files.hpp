#pragma once

#include <string>
#include <vector>

#include "answers/differential/random_star.hpp"
#include "support/reference_database.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::test {

/// A star's rows, kept twice: as tables of the reference database, and as Parquet files for cubit.
/// Each change is made to both, and returns a line that describes it. The arguments must outlive this.
class SourceFiles {
 public:
  /// Writes the lookups. The fact table has no file yet.
  SourceFiles(Random& random, const RandomStar& star, ReferenceDatabase& reference,
              const TemporaryFolder& folder);

  std::string tables_yaml() const;
  std::size_t fact_file_count() const { return fact_files_.size(); }

  /// The rows fall on `days` days from `first_day`, or in a Hive folder on that day alone.
  std::string add_fact_file(int rows, int first_day, int days);
  std::string rewrite_fact_file();
  std::string remove_fact_file();

  /// Changes, adds or removes a few rows of a lookup. The star must have one.
  std::string change_lookup();

 private:
  struct FactFile {
    std::string path;
    int first_row;
    int rows;
    std::string day_rank;
    int null_day_percent;
  };

  std::string select_rows(const RandomTable& table, int first, int count);
  void write_fact_file(const FactFile& file);
  void write_lookup(const RandomTable& table);
  void forget(const FactFile& file);

  Random& random_;
  const RandomStar& star_;
  ReferenceDatabase& reference_;
  const TemporaryFolder& folder_;
  bool hive_;
  std::vector<FactFile> fact_files_;
  int next_row_ = 0;
};

}  // namespace cubit::test
