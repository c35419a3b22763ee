#include "server/server.hpp"

#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/scheduler/scheduler.hpp"
#include "engine/serving/query_service.hpp"
#include "server/api/dispatcher.hpp"
#include "server/api/route_groups.hpp"
#include "server/log.hpp"
#include "server/metrics.hpp"
#include "server/net/tls.hpp"
#include "server/pg/protocol.hpp"

namespace cubit::server {
namespace {

std::optional<net::TlsContext> tls_of(const TlsSettings& settings) {
  return settings.certificate.empty() ? std::nullopt
                                      : std::optional(net::TlsContext(settings.certificate, settings.key));
}

engine::Core& with_a_home(engine::Core& core) {
  core.home().create();
  return core;
}

void add_serving_metrics(Metrics& metrics, engine::QueryService& queries) {
  using enum Series::Kind;
  using Counters = engine::ServingCounters;
  const auto add = [&](Series::Kind kind, const char* name, const char* help,
                       std::uint64_t Counters::* count) {
    metrics.add(
        {kind, name, help, "", [&queries, count] { return static_cast<double>(queries.counters().*count); }});
  };
  add(kGauge, "cubit_queries_running", "Queries under way.", &Counters::running);
  add(kGauge, "cubit_queries_waiting", "Heavy queries that wait for their turn.", &Counters::waiting);
  add(kGauge, "cubit_cache_bytes", "The size of the result caches.", &Counters::cache_bytes);
  add(kCounter, "cubit_cache_hits_total", "Results found in a cache.", &Counters::cache_hits);
  add(kCounter, "cubit_cache_misses_total", "Results found in no cache.", &Counters::cache_misses);
  add(kCounter, "cubit_memcached_hits_total", "Results found in memcached.", &Counters::memcached_hits);
  add(kCounter, "cubit_memcached_failures_total", "Calls to memcached that failed.",
      &Counters::memcached_failures);
}

}  // namespace

struct Server::Impl {
  Impl(engine::Engine& engine, Configuration given)
      : configuration(std::move(given)),
        tls(tls_of(configuration.tls)),
        access(with_a_home(engine.core()), configuration.access),
        jobs(engine.core()),
        services{.engine = engine,
                 .configuration = configuration,
                 .metrics = metrics,
                 .tls = tls ? &*tls : nullptr,
                 .access = &access,
                 .jobs = &jobs},
        dispatcher(services, all_routes()),
        http(configuration.http, services.tls, dispatcher) {}

  void serve_queries() {
    engine::ServingOptions options = configuration.queries;
    options.answers_queries = configuration.role != NodeRole::kJob;
    options.on_query = [this](const catalog::QueryRecord& query) {
      metrics.count_query(query);
      log_if_slow(query);
    };
    options.on_trouble = [](const std::string& trouble) { log(LogLevel::kWarning, "{}", trouble); };
    engine::QueryService& queries = services.engine.core().queries();
    queries.serve(std::move(options));
    add_serving_metrics(metrics, queries);
  }

  void run_jobs() {
    engine::SchedulerOptions options = configuration.jobs;
    options.on_news = [](const std::string& news) { log(LogLevel::kInfo, "{}", news); };
    options.on_trouble = [](const std::string& trouble) { log(LogLevel::kWarning, "{}", trouble); };
    scheduler.emplace(services.engine.core(), std::move(options));
    metrics.add({Series::Kind::kGauge, "cubit_stream_lag_seconds",
                 "The time since the streaming cube that is furthest behind had all its messages.", "",
                 scheduler->stream_lag_gauge()});
  }

  std::uint16_t listen(std::string_view name, net::Protocol& protocol, net::ListenerOptions options) {
    options.host = configuration.host;
    const net::Listener& listener =
        *listeners.emplace_back(std::make_unique<net::Listener>(options, protocol));
    metrics.add({Series::Kind::kGauge, "cubit_connections", "Open connections.",
                 fmt::format("protocol=\"{}\"", name),
                 [&listener] { return static_cast<double>(listener.connections()); }});
    return listener.port();
  }

  void stop(net::Clock::duration grace) {
    const net::Clock::time_point deadline = net::Clock::now() + grace;
    for (const auto& listener : listeners) {
      listener->stop();
    }
    scheduler.reset();
    for (const auto& listener : listeners) {
      listener->finish(deadline);
    }
    services.engine.core().queries().stop_serving();
  }

  const Configuration configuration;
  Metrics metrics;
  const std::optional<net::TlsContext> tls;
  engine::Access access;
  engine::JobQueue jobs;
  Services services;
  Dispatcher dispatcher;
  http::Protocol http;
  const std::unique_ptr<net::Protocol> postgresql = pg::make_protocol(services);
  std::vector<std::unique_ptr<net::Listener>> listeners;
  std::optional<engine::Scheduler> scheduler;
  std::uint16_t http_port = 0;
  std::optional<std::uint16_t> postgresql_port;
};

Server::Server(engine::Engine& engine, Configuration configuration)
    : impl_(std::make_unique<Impl>(engine, std::move(configuration))) {}

Server::~Server() { impl_->stop({}); }

const Services& Server::services() const { return impl_->services; }
std::uint16_t Server::http_port() const { return impl_->http_port; }
std::optional<std::uint16_t> Server::postgresql_port() const { return impl_->postgresql_port; }

void Server::start() {
  const Configuration& configuration = impl_->configuration;
  impl_->serve_queries();
  impl_->http_port = impl_->listen("http", impl_->http,
                                   {.port = configuration.http.port,
                                    .max_connections = configuration.http.max_connections,
                                    .replace_idle = true});
  if (const PostgresqlSettings& settings = configuration.postgresql; settings.enabled) {
    impl_->postgresql_port =
        impl_->listen("postgresql", *impl_->postgresql,
                      {.port = settings.port, .max_connections = settings.max_connections});
  }
  if (configuration.role != NodeRole::kQuery) {
    impl_->run_jobs();
  }
}

void Server::stop() { impl_->stop(impl_->configuration.shutdown_grace); }

}  // namespace cubit::server
