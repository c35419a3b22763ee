#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "engine/faulty_disk.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::test {

inline constexpr const char* kByCity =
    "SELECT city, sum(amount) FROM sales LEFT JOIN shops ON shop = shops.id GROUP BY city ORDER BY city";
inline constexpr const char* kTotal = "SELECT sum(amount) FROM sales";

/// With no more than this, builds make one segment at a time.
inline constexpr std::uint64_t kMemoryWithoutWaves = 256 << 20;

/// The parts of the shop's YAML that tests vary.
struct ShopDesign {
  std::string cube;  ///< More keys, each after a comma.
  std::string dimensions = "dt, city";
  std::string measures = "SUM(amount)";
  std::string model = ", partition: {column: dt}";
  std::string join;
};

/// Calls `action` when a step whose name contains `step` begins, for the `time`-th time.
class AtStep final : public Control {
 public:
  AtStep(std::string step, std::function<void()> action, int time = 1)
      : step_(std::move(step)), action_(std::move(action)), times_left_(time) {}

  void begin_step(std::string_view name, std::uint64_t /*total*/, std::string_view /*unit*/) override {
    if (name.find(step_) != std::string_view::npos && --times_left_ == 0) {
      action_();
    }
  }

 private:
  std::string step_;
  std::function<void()> action_;
  int times_left_;
};

/// A home with the cube `c` over sales(shop, item, amount, dt), in a CSV folder for each day, and
/// shops(id, city, manager). Shop 1 is in Oslo, 2 in Rome, and 3, which sells nothing, in Bern.
/// The clock stands at 2024-06-01.
class ShopTest : public testing::Test {
 protected:
  explicit ShopTest(std::uint64_t memory_bytes = 0);

  /// "2024-01-01" for day 1.
  static std::string date(int day);

  /// `rows` are lines of "shop,item,amount".
  std::string write_day(int day, const std::string& rows, const std::string& file = "a.csv");
  void write_shops(const std::string& rows);

  /// On day n, shop 1 sells n and shop 2 sells 10 n.
  void write_days(int first, int last);
  void remove(const std::string& relative);

  engine::ApplyReport apply(const ShopDesign& design = {}, bool force = false);
  engine::JobReport build(bool force = false);

  /// From the start of day `first` to the end of day `last`.
  static engine::RangeRequest days(int first, int last);
  engine::JobReport build_days(int first, int last);

  /// Writes, applies, and builds a segment for each day.
  void build_daily(int last, const ShopDesign& design = {});

  /// "cube: Oslo 6, Rome 60", from a fresh look at the files. The report is left in `report_`.
  std::string answer(const std::string& sql, const engine::QueryOptions& options = {});

  /// The same, having checked that the raw rows give the same.
  std::string checked_answer(const std::string& sql);

  /// `explain`'s obstacles, one a line.
  std::string obstacles(const std::string& sql);

  /// "01-01..01-03", with the status unless it is READY, and "stale" if it is.
  std::vector<std::string> segments();
  std::size_t file_count() const { return local_file_system().list(options_.home + "/segments").size(); }

  /// Replaces the engine with one that knows only what is on disk.
  void restart() { engine_ = std::make_unique<engine::Engine>(options_); }

  TemporaryFolder folder_;
  FaultyDisk disk_;
  std::atomic<Time> now_ = parse_time("2024-06-01");
  engine::EngineOptions options_;
  std::unique_ptr<engine::Engine> engine_;
  Control control_;
  engine::QueryReport report_;
};

/// "Oslo 6, Rome 60".
std::string rows_of(const sql::Result& result);

}  // namespace cubit::test
