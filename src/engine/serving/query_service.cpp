#include "engine/serving/query_service.hpp"

#include "engine/answer/router.hpp"
#include "engine/core.hpp"

namespace cubit::engine {
namespace {

// The share of the memory budget that queries' caches may fill.
constexpr std::uint64_t kCacheShare = 8;

}  // namespace

struct QueryService::Impl {
  explicit Impl(Core& given) : core(given), caches(core.home().memory_bytes() / kCacheShare) {}

  /// Routes a statement, and returns what `finish` makes of the router.
  template <class Finish>
  auto route(const Text& sql, const QueryOptions& options, bool explaining, Control& control,
             Finish&& finish) {
    return until_current([&] {
      const std::shared_ptr<const Snapshot> current = core.snapshot(options.project);
      const QueryContext context{*current, options, options.use_cache ? caches : no_caches, control};
      try {
        Router router(context, sql, explaining);
        return finish(router);
      } catch (const Outdated&) {
        core.poll();
        throw;
      }
    });
  }

  Core& core;
  QueryCaches caches;
  QueryCaches no_caches{0, &caches.codes};
};

QueryService::QueryService(Core& core) : impl_(std::make_unique<Impl>(core)) {}
QueryService::~QueryService() = default;

QueryReport QueryService::query(const Text& sql, const QueryOptions& options, sql::ResultSink& sink,
                                Control& control) {
  return impl_->route(sql, options, /*explaining=*/false, control,
                      [&](Router& router) { return router.run(sink); });
}

Explanation QueryService::explain(const Text& sql, const QueryOptions& options, Control& control) {
  return impl_->route(sql, options, /*explaining=*/true, control,
                      [](Router& router) { return router.explanation(); });
}

void QueryService::forget_unused() {
  impl_->caches.transients.next_generation();
  impl_->caches.has_rows.next_generation();
}

}  // namespace cubit::engine
