#include "engine/serving/query_service.hpp"

#include "engine/access/discretion.hpp"
#include "engine/access/records.hpp"
#include "engine/access/restricted.hpp"
#include "engine/answer/router.hpp"
#include "engine/core.hpp"
#include "engine/scheduler/periodic.hpp"
#include "engine/serving/active_query.hpp"
#include "engine/serving/holding_sink.hpp"
#include "engine/serving/miss_policy.hpp"
#include "engine/serving/recorder.hpp"
#include "engine/serving/result_cache.hpp"
#include "engine/serving/snapshots.hpp"
#include "engine/serving/tiered_store.hpp"
#include "sql/interruption.hpp"

namespace cubit::engine {
namespace {

using std::chrono_literals::operator""ms;

// The share of the memory budget that queries' caches may fill.
constexpr std::uint64_t kCacheShare = 8;

constexpr int kMaxFreshLooks = 2;

constexpr auto kWatchEvery = 250ms;
constexpr auto kDigestEvery = 100ms;
constexpr auto kSaveEvery = 5000ms;

/// Hands `sink` the statement's rows, and keeps them for later if `visit` is not null.
QueryReport work_out(const QueryContext& context, const Text& sql, ResultCache::Visit* visit,
                     std::size_t max_kept_bytes, ActiveQuery& query, sql::ResultSink& sink) {
  const std::uint64_t day = current_day();
  Router router(context, sql, /*explaining=*/false);
  const sql::Variation variation = visit != nullptr ? router.variation() : sql::Variation::kAny;
  const bool keeps = variation != sql::Variation::kAny;
  if (visit != nullptr && !keeps) {
    visit->give_up_lead();
  }
  const std::vector<std::string> tables = keeps ? router.tables_read() : std::vector<std::string>();
  // A slow client must hold up nobody, so whatever others wait for is let go before the first row is sent.
  HoldingSink rows(sink, max_kept_bytes, [&] {
    query.begin_sending();
    if (visit != nullptr) {
      visit->give_up_lead();
    }
  });
  QueryReport report = router.run(rows);
  report.rows = rows.count();
  if (KeptAnswer* whole = keeps ? rows.held() : nullptr) {
    whole->report = report;
    if (std::optional<Signature> signature = sign(context, report, tables, std::move(router.signatures()))) {
      whole->signature = std::move(*signature);
      whole->signature.day = variation == sql::Variation::kByDay ? day : 0;
      visit->keep(*whole);
    } else {
      visit->pass_to_followers(*whole);
    }
  }
  rows.release();
  return report;
}

}  // namespace

struct QueryService::Impl {
  /// What only a server has.
  struct Serving {
    Serving(Home& home, ServingOptions given)
        : options(std::move(given)), arena(options, home.memory_bytes()) {
      if (options.cache_bytes != 0) {
        answers.emplace(store.emplace(home, options));
      }
    }

    ServingOptions options;
    Arena arena;
    std::optional<TieredStore> store;
    std::optional<ResultCache> answers;
    std::list<Periodic> threads;
  };

  explicit Impl(Core& given)
      : core(given), caches(core.home().memory_bytes() / kCacheShare), recorder(core.home()) {}

  /// Returns what `work` does with the context of a query that `query` holds to its limits.
  template <class Work>
  auto in_context(const QueryOptions& options, ActiveQuery& query, std::shared_ptr<const Project>& project,
                  Work&& work) try {
    if (serving && !serving->options.answers_queries) {
      throw UserError(ErrorCode::kUnavailable, "This server only runs jobs. Send queries to a query node.");
    }
    int fresh_looks = 0;
    return until_current([&] {
      const std::shared_ptr<const Snapshot> snapshot = core.snapshot(options.project);
      if (options.caller) {
        options.caller->require(Role::kQuery, snapshot->project().name());
        query.obey(snapshot->basis().policy);
      }
      project = snapshot->basis().project;
      const bool shares = options.use_cache && serving && serving->store;
      const std::shared_ptr<sql::Database> database = database_for(*project, options.caller.get());
      const QueryContext context{*snapshot, options,   options.use_cache ? caches : no_caches, query,
                                 query,     *database, shares ? &*serving->store : nullptr};
      const Meter::Scope metered(serving || options.caller ? &query.meter() : nullptr);
      const sql::Interruptible interruptible(query);
      try {
        return work(context);
      } catch (const Outdated&) {
        core.poll();
        throw;
      } catch (const UserError& error) {
        // Writers replace files between two polls, and the snapshot still names the old ones.
        const bool is_of_files =
            error.code() == ErrorCode::kBadSource || error.code() == ErrorCode::kSourceChanged;
        if (!serving || !is_of_files || query.has_sent() || ++fresh_looks > kMaxFreshLooks ||
            !snapshot->listings().have_changed()) {
          throw;
        }
        core.poll();
        throw Outdated();
      }
    });
  } catch (const std::exception& error) {
    query.throw_if_past_a_limit();
    if (const auto* refusal = dynamic_cast<const UserError*>(&error); refusal != nullptr && project) {
      if (refusal->code() == ErrorCode::kInvalidSql) {
        query.check();  // Binding that is interrupted blames the SQL.
      }
      refuse_discreetly(*refusal, project->name(), options.caller.get());
    }
    throw;
  }

  QueryReport answer(const QueryContext& context, const Text& sql, ActiveQuery& query,
                     sql::ResultSink& sink) {
    if (context.store == nullptr) {
      constexpr std::size_t kHeldBytes = 1 << 20;
      return work_out(context, sql, nullptr, serving ? kHeldBytes : 0, query, sink);
    }
    ResultCache::Visit visit(*serving->answers, context, sql);
    if (std::optional<KeptAnswer> kept = visit.find()) {
      kept->deliver(sink);
      return std::move(kept->report);
    }
    return work_out(context, sql, &visit, serving->store->max_value_bytes(), query, sink);
  }

  void record(FinishedQuery query) {
    constexpr std::uint64_t kSpoolEvery = 1000;
    recorder.add(std::move(query));
    if (!serving && ++unspooled % kSpoolEvery == 0) {
      spool();
    }
  }

  void digest() { recorder.digest(serving ? serving->options.on_query : nullptr); }

  void spool() noexcept try {
    digest();
    recorder.spool();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): no answer depends on the history.
  }

  Arena* arena() { return serving ? &serving->arena : nullptr; }

  Core& core;
  QueryCaches caches;
  QueryCaches no_caches{0, &caches.codes};
  Recorder recorder;
  std::atomic<std::uint64_t> unspooled = 0;
  std::unique_ptr<Serving> serving;
};

QueryService::QueryService(Core& core) : impl_(std::make_unique<Impl>(core)) {}

QueryService::~QueryService() {
  if (impl_->serving) {
    impl_->serving->threads.clear();
    impl_->serving->options.on_query = nullptr;  // Whoever watched may be gone.
  }
  impl_->spool();
}

void QueryService::serve(ServingOptions options) {
  Impl& impl = *impl_;
  impl.serving = std::make_unique<Impl::Serving>(impl.core.home(), std::move(options));
  impl.core.snapshots().keep_serving();
  const ServingOptions& given = impl.serving->options;
  const auto every = [&](std::chrono::milliseconds pause, std::function<void()> work) {
    impl.serving->threads.emplace_back(
        pause, [work = std::move(work)](Control&) { work(); }, given.on_trouble);
  };
  every(std::min(kWatchEvery, given.poll_interval),
        [&] { impl.core.snapshots().renew(given.poll_interval); });
  every(kDigestEvery, [&] { impl.digest(); });
  every(kSaveEvery, [&] { impl.recorder.save(); });
  every(std::chrono::minutes(1), [&] { impl.caches.forget_unused(); });
}

void QueryService::stop_serving() {
  if (impl_->serving) {
    impl_->serving->threads.clear();
  }
  impl_->spool();
  if (impl_->serving) {
    impl_->serving->options.on_query = nullptr;
  }
}

QueryReport QueryService::query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink,
                                Control& control) {
  FinishedQuery finished{.user = options.caller ? options.caller->name() : "",
                         .sql = sql.text,
                         .began = impl_->core.home().now()};
  ActiveQuery query(impl_->arena(), sql, options, finished.began, control);
  try {
    finished.report = impl_->in_context(options, query, finished.project, [&](const QueryContext& context) {
      return impl_->answer(context, sql, query, sink);
    });
  } catch (const std::exception& error) {
    if (finished.project) {
      finished.error = error.what();
      finished.report.microseconds = query.microseconds();
      impl_->record(std::move(finished));
    }
    throw;
  }
  finished.report.microseconds = query.microseconds();
  withhold_details(finished.report, *finished.project, options.caller.get());
  QueryReport report = finished.report;
  impl_->record(std::move(finished));
  return report;
}

Explanation QueryService::explain(const Text& sql, const QueryOptions& options, Control& control) {
  ActiveQuery query(impl_->arena(), sql, options, impl_->core.home().now(), control);
  std::shared_ptr<const Project> project;
  return impl_->in_context(options, query, project, [&](QueryContext context) {
    context.store = nullptr;  // It tells of the cells that a query reads.
    Explanation explanation = Router(context, sql, /*explaining=*/true).explanation();
    withhold_details(explanation.report, *project, options.caller.get());
    return explanation;
  });
}

// Binding works out constants, which may take any amount of memory.
sql::Description QueryService::describe(const Text& sql, const QueryOptions& options) {
  Control control;
  ActiveQuery query(impl_->arena(), sql, options, impl_->core.home().now(), control);
  std::shared_ptr<const Project> project;
  return impl_->in_context(options, query, project, [&](const QueryContext& context) {
    return sql::describe_statement(context.database, sql, options.parameters);
  });
}

std::vector<RunningQuery> QueryService::running() const {
  return impl_->serving ? impl_->serving->arena.running() : std::vector<RunningQuery>();
}

bool QueryService::stop(std::uint64_t id) { return impl_->serving && impl_->serving->arena.stop(id); }

ServingCounters QueryService::counters() const {
  ServingCounters counters;
  if (impl_->serving) {
    impl_->serving->arena.count(counters);
    if (impl_->serving->store) {
      impl_->serving->store->count(counters);
    }
  }
  return counters;
}

void QueryService::clear_caches() {
  impl_->caches.codes.clear();
  if (impl_->serving && impl_->serving->store) {
    impl_->serving->store->clear();
  }
}

void QueryService::forget_unused() {
  if (!impl_->serving) {
    impl_->caches.forget_unused();
  }
}

MissPolicy QueryService::miss_policy(const std::string& project) {
  return impl_->core.home().catalog().read(
      [&](catalog::Reader& reader) { return read_miss_policy(reader, resolve_project(reader, project)); });
}

void QueryService::set_miss_policy(const std::string& project, MissPolicy policy) {
  const Core::Changing changing(impl_->core);
  impl_->core.home().catalog().write(
      [&](catalog::Writer& writer) { write_miss_policy(writer, resolve_project(writer, project), policy); });
}

void QueryService::save_history() {
  impl_->digest();
  impl_->recorder.save();
}

std::vector<catalog::QueryRecord> QueryService::history(catalog::QuerySearch search, const Caller* caller) {
  save_history();
  return impl_->core.home().catalog().read([&](catalog::Reader& reader) {
    search.project = resolve_project(reader, search.project);
    if (caller != nullptr && !caller->may(Role::kProjectAdmin, search.project)) {
      caller->require(Role::kQuery, search.project);
      search.user = caller->name();
      // What is older is a removed namesake's.
      const AccessRecords records = load_access_records(reader);
      if (const UserRecord* user = records.find_user(search.user)) {
        search.since = std::max(search.since, user->created);
      }
    }
    return catalog::find_queries(reader, search);
  });
}

std::vector<catalog::QueryTotals> QueryService::totals(const std::string& project, TimeRange range) {
  save_history();
  return impl_->core.home().catalog().read([&](catalog::Reader& reader) {
    return catalog::query_totals(reader, project.empty() ? "" : resolve_project(reader, project), range);
  });
}

}  // namespace cubit::engine
