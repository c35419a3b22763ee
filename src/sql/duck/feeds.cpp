#include "sql/duck/feeds.hpp"

#include <atomic>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <exception>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "sql/duck/flat/translator.hpp"
#include "sql/duck/nodes.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/feed.hpp"

namespace cubit::sql {
namespace {

constexpr const char* kFunctionName = "cubit_feed";

struct Registry {
  std::mutex mutex;
  std::uint64_t last_id = 0;
  std::map<std::uint64_t, std::shared_ptr<const Feed>> feeds;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

class Run final : public FeedRun, public duckdb::ClientContextState {
 public:
  Run(const duckdb::ClientContext& context, Control& control) : context_(context), control_(control) {}

  static duckdb::shared_ptr<Run> of(const duckdb::ClientContext& context) {
    return context.registered_state->Get<Run>(kFunctionName);
  }

  bool cancelled() const noexcept override { return control_.cancelled() || context_.interrupted; }

  void check() override {
    control_.check();
    if (context_.interrupted) {
      throw UserError(ErrorCode::kCancelled, "Cancelled.");
    }
  }

  std::shared_ptr<void> shared(const std::string& key,
                               const std::function<std::shared_ptr<void>()>& make) override {
    if (auto* outer = dynamic_cast<FeedRun*>(&control_)) {
      return outer->shared(key, make);
    }
    const std::lock_guard lock(shared_mutex_);
    std::shared_ptr<void>& found = shared_[key];
    if (!found) {
      found = make();
    }
    return found;
  }

  /// A feed that fails after the run was interrupted is not the cause.
  template <class Action>
  decltype(auto) keeping_failure(Action&& action) {
    try {
      return action();
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (!failure_ && !context_.interrupted) {
        failure_ = std::current_exception();
      }
      throw duckdb::InterruptException();
    }
  }

  std::exception_ptr failure() {
    const std::lock_guard lock(failure_mutex_);
    return failure_;
  }

 private:
  const duckdb::ClientContext& context_;
  Control& control_;
  std::mutex shared_mutex_;
  std::map<std::string, std::shared_ptr<void>> shared_;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

struct BoundFeed final : duckdb::TableFunctionData {
  std::shared_ptr<const Feed> feed;
  std::string argument;
  std::vector<ExprPtr> filters;
};

struct FeedScan final : duckdb::GlobalTableFunctionState {
  duckdb::idx_t MaxThreads() const override { return std::max<std::size_t>(pieces.size(), 1); }

  duckdb::shared_ptr<Run> run;
  FeedRequest request;
  std::vector<std::size_t> outputs;  ///< For each column of the request, its place in DuckDB's chunks.
  std::vector<FeedPiece> pieces;
  std::atomic<std::size_t> next_piece = 0;
};

struct FeedThread final : duckdb::LocalTableFunctionState {
  /// Makes `batch` the next one, of this piece or another. It has no rows once all the pieces are taken.
  void advance(FeedScan& scan) {
    taken = 0;
    rows = 0;
    while (rows == 0) {
      scan.run->check();
      if (!reader) {
        const std::size_t piece = scan.next_piece++;
        if (piece >= scan.pieces.size()) {
          return;
        }
        reader = scan.pieces[piece]();
      }
      std::ranges::for_each(batch, &Column::clear);
      rows = reader->read(batch);
      if (rows == 0) {
        reader.reset();
      }
    }
    ensure(std::ranges::all_of(batch, [&](const Column& column) { return column.size() == rows; }),
           "the columns of a feed's batch differ in length");
  }

  std::unique_ptr<FeedReader> reader;
  std::vector<Column> batch;
  std::size_t rows = 0;
  std::size_t taken = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> bind(duckdb::ClientContext& /*context*/,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<duckdb::LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  auto bound = duckdb::make_uniq<BoundFeed>();
  {
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().feeds.find(input.inputs[0].GetValue<std::uint64_t>());
    ensure(found != registry().feeds.end(), "a SELECT outlived its feed");
    bound->feed = found->second;
  }
  bound->argument = duckdb::StringValue::Get(input.inputs[1]);
  for (const ColumnDefinition& column : bound->feed->columns(bound->argument)) {
    names.push_back(column.name);
    types.push_back(duckdb::TransformStringToLogicalType(column.type));
  }
  return bound;
}

/// The filters stay in the plan. Each call brings all those that stand directly above the scan.
void note_filters(duckdb::ClientContext& context, duckdb::LogicalGet& scan, duckdb::FunctionData* bound,
                  duckdb::vector<ExpressionPtr>& filters) {
  const auto resolve = [&](const duckdb::BoundColumnRefExpression& reference) {
    if (reference.depth != 0 || reference.binding.table_index != scan.table_index) {
      throw Obstacle("it reads another table");
    }
    auto column = make_expr(Expr::Kind::kColumn, reference,
                            scan.GetColumnName(scan.GetColumnIds()[reference.binding.column_index]));
    column->relation = 0;
    return column;
  };
  std::vector<ExprPtr>& noted = bound->Cast<BoundFeed>().filters;
  noted.clear();
  Translator translator(context, Translator::Lifetime::kStatement);
  for (const ExpressionPtr& filter : filters) {
    try {
      noted.push_back(translator.translate(*filter, resolve));
    } catch (const Obstacle&) {  // NOLINT(bugprone-empty-catch): the feed just does without it.
    }
  }
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_scan(duckdb::ClientContext& context,
                                                                duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundFeed>();
  auto scan = duckdb::make_uniq<FeedScan>();
  scan->run = Run::of(context);
  ensure(scan->run != nullptr, "a feed is read outside a run");
  scan->request = {bound.argument, {}, bound.filters, context.db->NumberOfThreads()};
  for (std::size_t place = 0; place < input.column_ids.size(); ++place) {
    if (input.column_ids[place] != duckdb::COLUMN_IDENTIFIER_EMPTY) {
      scan->request.columns.push_back(input.column_ids[place]);
      scan->outputs.push_back(place);
    }
  }
  scan->pieces = scan->run->keeping_failure([&] { return bound.feed->pieces(scan->request, *scan->run); });
  return scan;
}

void read(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& scan = input.global_state->Cast<FeedScan>();
  auto& thread = input.local_state->Cast<FeedThread>();
  while (thread.batch.size() < scan.outputs.size()) {
    thread.batch.emplace_back(type_of(output.data[scan.outputs[thread.batch.size()]].GetType()));
  }
  if (thread.taken == thread.rows) {
    scan.run->keeping_failure([&] { thread.advance(scan); });
  }
  const Rows rows =
      Rows::range(thread.taken, std::min<std::size_t>(STANDARD_VECTOR_SIZE, thread.rows - thread.taken));
  for (std::size_t index = 0; index < thread.batch.size() && rows.size() > 0; ++index) {
    fill_vector(context, thread.batch[index], rows, output.data[scan.outputs[index]]);
  }
  output.SetCardinality(rows.size());
  thread.taken += rows.size();
}

}  // namespace

RegisteredFeed::RegisteredFeed(std::shared_ptr<const Feed> feed) {
  const std::lock_guard lock(registry().mutex);
  id_ = ++registry().last_id;
  registry().feeds.emplace(id_, std::move(feed));
}

RegisteredFeed::~RegisteredFeed() {
  std::shared_ptr<const Feed> last;  // It ends outside the lock, as it may own another registration.
  const std::lock_guard lock(registry().mutex);
  last = std::move(registry().feeds.extract(id_).mapped());
}

std::string RegisteredFeed::select(const std::string& argument) const {
  return fmt::format("SELECT * FROM {}({}::UBIGINT, {})", kFunctionName, id_, quote_text(argument));
}

void register_feeds(duckdb::DatabaseInstance& instance) {
  duckdb::TableFunction function(kFunctionName, {duckdb::LogicalType::UBIGINT, duckdb::LogicalType::VARCHAR},
                                 read, bind, start_scan);
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, FeedThread>();
  };
  function.projection_pushdown = true;
  function.pushdown_complex_filter = note_filters;
  function.get_virtual_columns = column_for_counting;
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* data) {
    const auto& bound = data->Cast<BoundFeed>();
    const std::uint64_t rows = bound.feed->expected_rows(bound.argument);
    return rows == 0 ? nullptr : duckdb::make_uniq<duckdb::NodeStatistics>(rows);
  };
  // The optimizer copies a WITH clause by serializing it; on this exception it shares the clause instead.
  function.serialize = [](duckdb::Serializer&, const duckdb::optional_ptr<duckdb::FunctionData>,
                          const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("A scan of a feed cannot be copied.");
  };
  duckdb::ExtensionLoader(instance, "cubit").RegisterFunction(std::move(function));
}

RunningFeeds::RunningFeeds(duckdb::ClientContext& context, Control& control) : context_(context) {
  context.registered_state->Insert(kFunctionName, duckdb::make_shared_ptr<Run>(context, control));
}

RunningFeeds::~RunningFeeds() { context_.registered_state->Remove(kFunctionName); }

void RunningFeeds::rethrow_failure() const {
  if (const std::exception_ptr failure = Run::of(context_)->failure()) {
    std::rethrow_exception(failure);
  }
}

}  // namespace cubit::sql
