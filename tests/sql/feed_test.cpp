#include "sql/feed.hpp"

#include <gmock/gmock.h>

#include <array>
#include <mutex>

#include "sql/database.hpp"
#include "sql/statement.hpp"
#include "support/errors.hpp"

namespace cubit::sql {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::IsEmpty;

/// The numbers below 15,000 and their names, in three pieces. The argument "broken" makes the last one fail.
class Numbers final : public Feed {
 public:
  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override {
    return {{"number", "INTEGER"}, {"name", "VARCHAR"}};
  }

  std::vector<FeedPiece> pieces(const FeedRequest& request, FeedRun& /*run*/) const override {
    const std::lock_guard lock(mutex);
    last_request = request;
    std::vector<FeedPiece> pieces;
    pieces.reserve(3);
    for (std::int64_t piece = 0; piece < 3; ++piece) {
      pieces.emplace_back([&request, piece] {
        if (request.argument == "broken" && piece == 2) {
          throw UserError(ErrorCode::kSourceChanged, "The piece is gone.");
        }
        return std::make_unique<Reader>(request, piece * kPieceRows);
      });
    }
    return pieces;
  }

  mutable std::mutex mutex;
  mutable FeedRequest last_request;

 private:
  static constexpr std::int64_t kPieceRows = 5000;

  class Reader final : public FeedReader {
   public:
    Reader(const FeedRequest& request, std::int64_t first) : request_(request), first_(first) {}

    std::size_t read(std::vector<Column>& columns) override {
      const std::int64_t rows = std::exchange(left_, 0);
      for (std::size_t index = 0; index < columns.size(); ++index) {
        for (std::int64_t number = first_; number < first_ + rows; ++number) {
          columns[index].push_back(request_.columns[index] == 0 ? Value(number)
                                                                : fmt::format("the number {}", number));
        }
      }
      return static_cast<std::size_t>(rows);
    }

   private:
    const FeedRequest& request_;
    std::int64_t first_;
    std::int64_t left_ = kPieceRows;
  };
};

class FeedTest : public testing::Test {
 protected:
  /// The one value of `select`, in which {0} stands for the feed.
  Value value_of(const std::string& select, const std::string& argument = {}) {
    const std::string rows = '(' + feed.select(argument) + ')';
    return database.query(fmt::format(fmt::runtime(select), rows), control).values.front().value(0);
  }

  Database database{DatabaseOptions()};
  Control control;
  std::shared_ptr<Numbers> numbers = std::make_shared<Numbers>();
  RegisteredFeed feed{numbers};
};

TEST_F(FeedTest, EachRowOfEachPieceArrivesOnce) {
  EXPECT_EQ(value_of("SELECT count(DISTINCT name) FROM {0} WHERE name = 'the number ' || number"),
            Value(std::int64_t{15'000}));
  EXPECT_EQ(value_of("WITH t AS {0} SELECT count(*) FROM t JOIN t AS u USING (number)"),
            Value(std::int64_t{15'000}));
}

TEST_F(FeedTest, IsAskedOnlyForTheColumnsThatAreUsed) {
  EXPECT_EQ(value_of("SELECT max(name) FROM {0}"), Value("the number 9999"));
  EXPECT_THAT(numbers->last_request.columns, ElementsAre(1));
  EXPECT_EQ(value_of("SELECT count(*) FROM {0}"), Value(std::int64_t{15'000}));
  EXPECT_THAT(numbers->last_request.columns, IsEmpty());
}

TEST_F(FeedTest, IsToldOfFiltersWhichItNeedNotApply) {
  EXPECT_EQ(value_of("SELECT count(*) FROM {0} WHERE number < 7 AND random() < 2"), Value(std::int64_t{7}));
  ASSERT_EQ(numbers->last_request.filters.size(), 1);
  EXPECT_THAT(describe(*numbers->last_request.filters.front(), std::array<std::string, 1>{"t"}),
              testing::HasSubstr("number < 7"));
}

TEST_F(FeedTest, ItsFailureKeepsItsCode) {
  EXPECT_THAT([&] { value_of("SELECT count(*) FROM {0}", "broken"); },
              fails_with(ErrorCode::kSourceChanged, "The piece is gone."));
  EXPECT_EQ(value_of("SELECT count(*) FROM {0}"), Value(std::int64_t{15'000}));
}

TEST_F(FeedTest, UsersStatementsCannotReadIt) {
  EXPECT_THAT([&] { Statement(database, {feed.select()}); },
              fails_with(ErrorCode::kInvalidSql, "cubit_feed"));
}

}  // namespace
}  // namespace cubit::sql
