#include "spark/distributed_build.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/text.hpp"
#include "spark/exports.hpp"
#include "sql/definition_binder.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::spark {
namespace {

/// Runs the first task of each step twice, as retries and speculation do.
class RepeatingCluster final : public Cluster {
 public:
  std::string new_folder() override {
    std::string made = folder.file(std::to_string(++folders));
    std::filesystem::create_directories(made);
    return made;
  }

  std::size_t slots(Control& /*control*/) override { return 3; }

  std::vector<std::string> run_step(const std::string& step, std::size_t tasks, Control& control) override {
    before_step(steps.size());
    steps.push_back(tasks);
    std::vector<std::string> names;
    for (std::size_t task = 0; task < tasks; ++task) {
      names.push_back(run_task(step, task, control));
      if (task == 0) {
        names.back() = run_task(step, task, control);
      }
    }
    EXPECT_EQ(finished_tasks(step), tasks);
    return names;
  }

  void export_rows(const source::hive::SparkSelection& /*rows*/, const std::vector<std::string>& /*columns*/,
                   const std::string& /*folder*/, Control& /*control*/) override {
    ADD_FAILURE() << "only Spark exports";
  }

  test::TemporaryFolder folder;
  int folders = 0;
  std::vector<std::size_t> steps;  ///< The tasks of each.
  std::function<void(std::size_t)> before_step = [](std::size_t) {};
};

class DistributedBuildTest : public testing::Test {
 protected:
  void define(const std::vector<std::string>& measures) {
    database.define_table("sales", database.describe(sales(0, 0)));
    database.define_table("shops", database.describe(shops));
    const ModelDefinition model{
        .name = {"star"}, .fact = {"sales"}, .joins = {{{"shops"}, "shops", false, {"shop = id"}}}};
    cube = {.model = sql::bind_model(database, model), .cuboids = {{0, 1, 2}, {2, 1}, {0}, {}}};
    for (const char* dimension : {"city", "item", "lot"}) {
      cube.dimensions.push_back({dimension, sql::bind_expression(database, cube.model, {dimension})});
    }
    for (const std::string& measure : measures) {
      cube.measures.push_back(sql::bind_measure(database, cube.model, {measure}));
    }
  }

  /// The first rows have no `late` value, and a few `buyer`s lie far outside any window.
  static std::string sales(int from, int to) {
    return fmt::format(
        "SELECT (i % 5)::INT AS shop, 'item ' || hash(i) % (1 + i // 100) AS item, nullif(i * 7 % 100, 3) AS "
        "lot, "
        "i % 13 AS amount, CASE WHEN i % 1000 = 999 THEN -i * 1000000007 ELSE i % 7001 END AS buyer, "
        "'visit ' || i % 9001 AS visit, CASE WHEN i >= 40000 THEN i % 11 END AS late FROM range({}, {}) t(i)",
        from, to);
  }

  template <class Write>
  std::shared_ptr<const Segment> make(Write write) {
    const std::string path = std::to_string(++made);
    write(*files->create(path), build::Resources{1U << 30, *files, "spill", control, &dictionaries});
    return Segment::open(*files, path);
  }

  std::shared_ptr<const Segment> build_here(const std::string& select) {
    const build::Lookups lookups(database, cube, std::vector<std::string>{"", shops}, control);
    return make([&](auto& file, auto resources) {
      build::build_segment(database, lookups, {select}, file, resources);
    });
  }

  std::shared_ptr<const Segment> build_in_tasks(const std::vector<std::string>& splits) {
    const TableSchema schema{database.describe(shops)};
    DistributedBuild build(cluster, settings, database, cube,
                           {"", export_select(database, shops, schema, schema.columns, cluster, control)});
    return make([&](auto& file, auto resources) { build.write(splits, file, resources); });
  }

  /// Every cell, in the order stored: its values, its rows and its distinct counts.
  static std::map<std::string, std::vector<Value>> cells_of(const Segment& segment) {
    std::map<std::string, std::vector<Value>> cells;
    for (const auto cuboids : {segment.cuboids(), segment.lookups()}) {
      for (const storage::StoredCuboid& cuboid : cuboids) {
        std::string name = cuboid.lookup();
        for (const std::uint32_t dimension : cuboid.dimensions()) {
          name += ' ' + segment.dimensions()[dimension].meaning();
        }
        add_cells(segment, cuboid, cells[name]);
      }
    }
    return cells;
  }

  static void add_cells(const Segment& segment, const storage::StoredCuboid& cuboid,
                        std::vector<Value>& cells) {
    storage::BlockReader reader;
    reader.open(cuboid);
    for (std::size_t block = 0; block < cuboid.index().blocks(); ++block) {
      reader.seek(block);
      std::vector<Column> columns;
      for (std::size_t field = 0; const std::uint32_t dimension : cuboid.dimensions()) {
        const storage::Dictionary& values = segment.dimensions()[dimension];
        values.decode(Rows::list({reader.codes(field++), reader.size()}),
                      columns.emplace_back(values.type()));
      }
      for (std::size_t state = 0; state < cuboid.states().size(); ++state) {
        if (const StateKind kind = cuboid.states()[state].kind; state == 0 || kind == StateKind::kIds) {
          columns.push_back(reader.states(state).finish({TypeId::kBigInt}));
        }
      }
      for (std::size_t row = 0; row < reader.size(); ++row) {
        for (const Column& column : columns) {
          cells.push_back(column.value(row));
        }
      }
    }
  }

  void expect_same(const Segment& built, const Segment& expected) {
    built.verify(control);
    EXPECT_EQ(build::coverage(cube, built), build::Coverage::kComplete);
    EXPECT_EQ(built.source_rows(), expected.source_rows());
    EXPECT_TRUE(cells_of(built) == cells_of(expected));
  }

  std::string shops = "FROM (VALUES (0, 'Oslo'), (1, 'Lima'), (2, NULL), (9, 'Pune')) t(id, city)";
  sql::Database database{sql::DatabaseOptions{}};
  std::unique_ptr<FileSystem> files = make_memory_file_system();
  std::size_t made = 0;
  Control control;
  BoundCube cube;
  SparkSettings settings;
  build::PrivateDictionaries dictionaries;
  RepeatingCluster cluster;
};

TEST_F(DistributedBuildTest, RepeatedTasksGiveTheCellsOfALocalBuild) {
  define({"SUM(amount)"});
  const auto built = build_in_tasks({sales(0, 30'000), sales(0, 0), sales(30'000, 80'000)});
  EXPECT_THAT(cluster.steps, testing::ElementsAre(3, 3));
  expect_same(*built, *build_here(sales(0, 80'000)));
}

TEST_F(DistributedBuildTest, NoRowsMakeAnEmptySegment) {
  define({"COUNT(DISTINCT buyer)"});
  expect_same(*build_in_tasks({sales(0, 0), sales(0, 0)}), *build_here(sales(0, 0)));
}

TEST_F(DistributedBuildTest, ManySplitsAreMergedInRounds) {
  define({});
  std::vector<std::string> splits;
  while (splits.size() < 65) {
    splits.push_back(sales(static_cast<int>(splits.size()) * 10, static_cast<int>(splits.size() + 1) * 10));
  }
  expect_same(*build_in_tasks(splits), *build_here(sales(0, 650)));
  EXPECT_THAT(cluster.steps, testing::ElementsAre(65, 32, 3));
}

TEST_F(DistributedBuildTest, DistinctValuesHaveOneIdInAllTasksAndInLocalBuilds) {
  define({"COUNT(DISTINCT buyer)", "COUNT(DISTINCT visit)", "COUNT(DISTINCT late)"});
  settings.dictionary_tasks = 3;
  const std::vector segments{build_in_tasks({sales(0, 20'000), sales(20'000, 45'000)}),
                             build_here(sales(45'000, 50'000)),
                             build_in_tasks({sales(50'000, 52'000), sales(52'000, 54'000)})};
  expect_same(
      *make([&](auto& file, auto resources) { build::merge_segments(cube, segments, file, resources); }),
      *build_here(sales(0, 54'000)));
}

TEST_F(DistributedBuildTest, ValuesThatAnotherBuildAddsMeanwhileKeepItsIds) {
  define({"COUNT(DISTINCT visit)"});
  settings.dictionary_tasks = 4;
  std::vector<std::shared_ptr<const Segment>> segments;
  cluster.before_step = [&](std::size_t step) {
    if (step == 1) {
      segments.push_back(build_here(sales(9001, 12'000)));
    }
  };
  const auto built = build_in_tasks({sales(0, 5000), sales(5000, 9001)});
  segments.push_back(built);
  expect_same(
      *make([&](auto& file, auto resources) { build::merge_segments(cube, segments, file, resources); }),
      *build_here(sales(0, 12'000)));
}

TEST_F(DistributedBuildTest, AFaultInTheRowsIsPassedOnWithItsCode) {
  define({});
  shops = "FROM (VALUES (0, 'Oslo'), (0, 'Lima')) t(id, city)";
  EXPECT_THAT([&] { build_in_tasks({sales(0, 10)}); }, test::fails_with(ErrorCode::kDuplicateKey));
  EXPECT_THAT([&] { rethrow_task_failure(cluster.folder.file(std::to_string(cluster.folders))); },
              test::fails_with(ErrorCode::kDuplicateKey));
}

TEST_F(DistributedBuildTest, SplitsOfFilesHaveEachRowOnce) {
  const std::string folder = cluster.new_folder();
  for (const auto& [name, from, to] : {std::tuple("a", 0, 10), {"b", 10, 50'000}, {"c", 50'000, 50'007}}) {
    database.query(fmt::format("COPY (FROM range({}, {}) t(i)) TO '{}/{}.parquet' (ROW_GROUP_SIZE 4096)",
                               from, to, folder, name),
                   control);
  }
  const TableDefinition table{.name = {"numbers"}, .path = {folder}};
  const auto source = source::open_source(database, table, source::inspect_table(database, table, control));
  const std::vector<FileRows> rows{
      {.source = source.get(), .parts = source->list().parts, .predicate = "i <> 20"}};
  const std::vector<std::string> splits = split_rows(rows, 3, rows[0].parts[1].bytes / 4, control);
  EXPECT_EQ(splits.size(), 5);
  const sql::Result counts = database.query(
      fmt::format("SELECT count(*), count(DISTINCT i) FROM (({}))", join(splits, ") UNION ALL (")), control);
  EXPECT_EQ(counts.values[0].value(0), Value(std::int64_t{50'006}));
  EXPECT_EQ(counts.values[1].value(0), Value(std::int64_t{50'006}));
}

}  // namespace
}  // namespace cubit::spark
