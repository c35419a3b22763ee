#include "build/builder.hpp"

#include "base/text.hpp"
#include "measure/counts.hpp"
#include "sql/definition_binder.hpp"
#include "support/errors.hpp"

namespace cubit::build {
namespace {

using testing::HasSubstr;
using testing::Optional;

constexpr std::uint64_t kPlenty = std::uint64_t{1} << 32;

/// Sales joined to shops, with rows that a SELECT makes up.
class BuilderTest : public testing::Test {
 protected:
  void define(const std::vector<std::string>& dimensions, std::vector<Cuboid> cuboids,
              const std::string& filter = "") {
    database.define_table("sales", database.describe(sales(0, 0)));
    database.define_table("shops", database.describe(shops));
    ModelDefinition model{
        .name = {"star"}, .fact = {"sales"}, .joins = {{{"shops"}, "shops", false, {"shop = id"}}}};
    model.filter = filter.empty() ? std::nullopt : std::optional(Text{filter});
    cube = {.model = sql::bind_model(database, model), .cuboids = std::move(cuboids)};
    for (const std::string& dimension : dimensions) {
      cube.dimensions.push_back({dimension, sql::bind_expression(database, cube.model, {dimension})});
    }
    cube.measures.push_back(sql::bind_measure(database, cube.model, {"SUM(amount)"}));
  }

  /// Later rows bring ever more items, so that keys outgrow their first layout.
  static std::string sales(int from, int to) {
    return fmt::format(
        "SELECT (i % 5)::INT AS shop, 'item ' || hash(i) % (1 + i // 40000 * 40000) AS item, i * 7 % 1000 AS "
        "lot, "
        "i % 90001 AS a, i % 90007 AS b, i % 90011 AS c, nullif(i % 13, 0) AS amount FROM range({}, {}) t(i)",
        from, to);
  }

  Lookups lookups() { return {database, cube, std::vector<std::string>{"", shops}, control}; }

  template <class Write>
  std::shared_ptr<const Segment> make(Write write, std::uint64_t memory = kPlenty) {
    const std::string path = "home/" + std::to_string(++made);
    write(*files->create(path), Resources{memory, *files, "home/spill", control});
    EXPECT_EQ(files->list("home").size(), made) << "a spill file is left";
    return Segment::open(*files, path);
  }

  std::shared_ptr<const Segment> build(int from, int to, std::uint64_t memory = kPlenty) {
    return make(
        [&](auto& file, auto resources) {
          build_segment(database, lookups(), {sales(from, to)}, file, resources);
        },
        memory);
  }

  std::shared_ptr<const Segment> merge(const std::vector<std::shared_ptr<const Segment>>& segments,
                                       std::uint64_t memory = kPlenty) {
    return make([&](auto& file, auto resources) { merge_segments(cube, segments, file, resources); }, memory);
  }

  /// Compares every cell of every cuboid, in order, with a GROUP BY of the first `rows` sales.
  void expect_cells(const Segment& segment, int rows) {
    ASSERT_EQ(coverage(cube, segment), Coverage::kComplete);
    for (const storage::StoredCuboid& cuboid : segment.cuboids()) {
      std::vector<std::string> key;
      for (const std::uint32_t dimension : cuboid.dimensions()) {
        key.push_back(dimension < cube.dimensions.size() ? cube.dimensions[dimension].name
                                                         : "id IS NOT NULL");
      }
      const sql::Result expected =
          database.query(fmt::format("SELECT {}, coalesce(sum(amount), 0) FROM ({}) LEFT JOIN ({}) ON shop = "
                                     "id GROUP BY ALL ORDER BY ALL",
                                     join(key, ", "), sales(0, rows), shops),
                         control);
      ASSERT_EQ(cuboid.cells(), expected.row_count()) << join(key, ", ");
      const std::vector<Column> cells = read(segment, cuboid);
      for (std::size_t column = 0; column < cells.size(); ++column) {
        with_layout(cells[column].type().layout(), [&]<class T>() {
          EXPECT_TRUE(std::ranges::equal(cells[column].values<T>(), expected.values[column].values<T>()))
              << "column " << column << " of " << join(key, ", ");
        });
      }
    }
  }

  static std::vector<Column> read(const Segment& segment, const storage::StoredCuboid& cuboid) {
    std::vector<Column> columns;
    for (const std::uint32_t dimension : cuboid.dimensions()) {
      columns.emplace_back(segment.dimensions()[dimension].type());
    }
    Column sums({TypeId::kHugeInt});
    storage::BlockReader reader;
    reader.open(cuboid);
    for (std::size_t block = 0; block < cuboid.index().blocks(); ++block) {
      reader.seek(block);
      for (std::size_t field = 0; field < columns.size(); ++field) {
        segment.dimensions()[cuboid.dimensions()[field]].decode(
            Rows::list({reader.codes(field), reader.size()}), columns[field]);
      }
      sums.append(reader.states(2).finish(sums.type()), Rows::range(0, reader.size()));
    }
    columns.push_back(std::move(sums));
    return columns;
  }

  std::string shops =
      "FROM (VALUES (0, 'Oslo', 'a'), (1, 'Lima', 'b'), (2, NULL, 'c'), (9, 'Pune', 'd')) t(id, city, note)";
  sql::Database database{sql::DatabaseOptions{}};
  std::unique_ptr<FileSystem> files = make_memory_file_system();
  std::size_t made = 0;
  Control control;
  BoundCube cube;
};

const std::vector<std::string> kWideKey = {"city", "item", "lot", "a", "b", "c"};

TEST_F(BuilderTest, CuboidsOfAWideAndGrowingKeyEqualTheirGroupBy) {
  define(kWideKey, {{0, 1, 2, 3, 4, 5}, {2, 1}, {0, 2}, {}});
  expect_cells(*build(0, 200'000), 200'000);
}

TEST_F(BuilderTest, ABuildThatSpillsGivesTheSameCells) {
  define(kWideKey, {{0, 1, 2, 3, 4, 5}, {2, 1}, {0}});
  expect_cells(*build(0, 120'000, 1 << 20), 120'000);
}

TEST_F(BuilderTest, MergedSegmentsEqualOneBuildOfAllTheirRows) {
  define({"city", "item", "lot"}, {{0, 1, 2}, {2}});
  expect_cells(*merge({build(0, 50'000), build(0, 0), build(50'000, 90'000)}), 90'000);
}

TEST_F(BuilderTest, NewCuboidsAreFilledInFromOldOnesEvenWithLittleMemory) {
  define({"city", "item", "lot"}, {{0, 1, 2}});
  const auto old = build(0, 120'000);
  define({"lot", "item", "city"}, {{0, 1}, {2}, {1, 2, 0}});
  EXPECT_EQ(coverage(cube, *old), Coverage::kLacksCuboids);
  expect_cells(*merge({old}, 1 << 20), 120'000);

  define({"lot", "a"}, {{0, 1}});
  EXPECT_EQ(coverage(cube, *old), Coverage::kLacksData);
  EXPECT_EQ(merge({old})->cuboids().size(), 1) << "what the old segment can serve is kept";
}

TEST_F(BuilderTest, OnlyChangesToLookupRowsThatWereSeenMakeASegmentStale) {
  define({"city"}, {{0}});
  const auto segment = merge({build(0, 2), build(2, 4)});
  const auto change_to = [&](const std::string& rows) {
    shops = fmt::format("FROM (VALUES {}) t(id, city, note)", rows);
    return lookups().change_since(*segment);
  };
  EXPECT_EQ(change_to("(1, 'Lima', 'new note'), (0, 'Oslo', 'a'), (2, NULL, 'c'), (4, 'Unseen', 'e')"),
            std::nullopt);
  EXPECT_THAT(change_to("(0, 'Oslo', 'a'), (1, 'Lima', 'b'), (2, 'Baku', 'c')"),
              Optional(HasSubstr("changed the row with id = 2")));
  EXPECT_THAT(change_to("(0, 'Oslo', 'a'), (1, 'Lima', 'b')"),
              Optional(HasSubstr("lost the row with id = 2")));
  EXPECT_THAT(change_to("(0, 'Oslo', 'a'), (1, 'Lima', 'b'), (2, NULL, 'c'), (3, NULL, 'e')"),
              Optional(HasSubstr("gained the row with id = 3")));
}

TEST_F(BuilderTest, ALookupRowThatTheModelFilterDroppedIsWatchedToo) {
  define({"lot"}, {{0}}, "city = 'Oslo'");
  const auto segment = build(0, 5);
  EXPECT_EQ(segment->source_rows(), 1);
  shops = "FROM (VALUES (0, 'Oslo', 'a'), (1, 'Oslo', 'b'), (2, NULL, 'c')) t(id, city, note)";
  EXPECT_THAT(lookups().change_since(*segment), Optional(HasSubstr("id = 1")));
}

TEST_F(BuilderTest, ADuplicateLookupKeyIsNamed) {
  define({"city"}, {{0}});
  shops =
      "FROM (VALUES (NULL, 'a', 'a'), (NULL, 'b', 'b'), (7, 'Oslo', 'c'), (7, 'Lima', 'd')) t(id, city, "
      "note)";
  EXPECT_THAT([&] { lookups(); }, test::fails_with(ErrorCode::kDuplicateKey, "id = 7"));
}

}  // namespace
}  // namespace cubit::build
