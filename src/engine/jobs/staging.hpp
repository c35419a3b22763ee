#pragma once

#include <optional>
#include <span>
#include <string>

#include "build/row_bins.hpp"
#include "engine/freshness/listings.hpp"
#include "engine/jobs/waves.hpp"

namespace cubit::engine {

/// SQL for the index of the target that `time` lies in, by bisection. No time falls to the first.
std::string target_index_sql(std::span<const Target> targets, std::string_view time,
                             std::size_t first_index = 0);

/// Gives the fact rows of each of a plan's waves. Where that would mean reading the same files over and
/// over, as in a backfill of a source that is not split by date, it reads them once and keeps the columns
/// that the cube needs in a temporary file, sorted by target. The arguments must outlive it.
class FactFeed {
 public:
  FactFeed(const Home& home, const Listings& listings, const Cube& cube, std::span<const Wave> waves,
           Control& control);
  FactFeed(const FactFeed&) = delete;
  FactFeed& operator=(const FactFeed&) = delete;

  /// For any consecutive targets that could share a wave.
  build::Facts facts_of(Wave wave) const;

 private:
  bool is_worth_staging(std::span<const Wave> waves, std::span<const Portion> portions) const;
  void stage(std::span<const Portion> portions, const std::string& path);

  const Listings& listings_;
  const Cube& cube_;
  std::span<const Target> targets_;
  Control& control_;
  std::vector<ColumnDefinition> columns_;
  std::optional<build::RowBins> staged_;
};

}  // namespace cubit::engine
