#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/column.hpp"
#include "base/control.hpp"
#include "model/definition.hpp"
#include "sql/expr.hpp"

/// A *feed* lets a SELECT of cubit's own read batches that cubit produces, as from a database or a topic.
/// Users' statements cannot name one. What a feed throws ends the SELECT, and is rethrown as it was.
namespace cubit::sql {

/// One run of a SELECT, as its feeds see it. `check` also throws once another part of the run has failed.
class FeedRun : public Control {
 public:
  /// What `make` gave when any feed of this run first asked for `key`. It is kept until the run ends.
  /// Runs whose Control is itself a FeedRun share what that one has.
  virtual std::shared_ptr<void> shared(const std::string& key,
                                       const std::function<std::shared_ptr<void>()>& make) = 0;
};

struct FeedRequest {
  std::string argument;  ///< What RegisteredFeed::select was given.

  /// The columns that the SELECT uses, as indexes into Feed::columns. There are none if it only counts rows.
  std::vector<std::size_t> columns;

  /// Conditions that the SELECT applies itself, so a feed may leave out rows for which one is not true.
  /// Their columns are of relation 0, and no Evaluator can run them.
  std::vector<ExprPtr> filters;

  std::size_t threads = 1;  ///< How many readers can be at work at once.
};

/// Reads one piece of a feed. One thread at a time calls it, but not always the same one.
class FeedReader {
 public:
  virtual ~FeedReader() = default;

  /// Fills `columns`, which are those of the request and come empty, and returns the number of rows: any
  /// number, but 0 only at the end. Strings must be valid UTF-8, and stay valid until the next call.
  virtual std::size_t read(std::vector<Column>& columns) = 0;
};

/// Opens one piece, when a thread is free to read it. A SELECT with a LIMIT may never open or finish it.
using FeedPiece = std::function<std::unique_ptr<FeedReader>()>;

/// Any thread may call any method.
class Feed {
 public:
  virtual ~Feed() = default;

  /// At least one. A column whose Type is kOther, such as a list, is given as its text.
  virtual std::vector<ColumnDefinition> columns(const std::string& argument) const = 0;

  /// A guess at the number of rows, for choosing the order of joins; 0 if there is none. It must be cheap.
  virtual std::uint64_t expected_rows(const std::string& /*argument*/) const { return 0; }

  /// Cuts the rows into pieces that can be read side by side. The arguments outlive the pieces and their
  /// readers.
  virtual std::vector<FeedPiece> pieces(const FeedRequest& request, FeedRun& run) const = 0;
};

/// While it lives, the SELECTs of any Database can read a feed.
class RegisteredFeed {
 public:
  explicit RegisteredFeed(std::shared_ptr<const Feed> feed);
  RegisteredFeed(const RegisteredFeed&) = delete;
  RegisteredFeed& operator=(const RegisteredFeed&) = delete;
  ~RegisteredFeed();

  /// A SELECT of the feed's rows. `argument` is UTF-8 text for the feed alone, such as a range of offsets.
  std::string select(const std::string& argument = {}) const;

 private:
  std::uint64_t id_;
};

}  // namespace cubit::sql
