#include "server/configuration/configuration.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/access/ldap.hpp"
#include "server/configuration/section.hpp"

namespace cubit::server {
namespace {

void read_http(Section& section, HttpSettings& http) {
  section.read("port", http.port);
  section.read("max_connections", http.max_connections);
  section.read_bytes("max_body", http.max_body_bytes);
  section.read("request_timeout", http.request_timeout);
  section.read("write_timeout", http.write_timeout);
  section.read("idle_timeout", http.idle_timeout);
  section.read_choice("compression", http.compression, {"auto", "always", "never"});
  section.read_path("console", http.console);
  section.require(http.max_connections > 0 && http.max_body_bytes > 0 && http.request_timeout.count() > 0 &&
                      http.write_timeout.count() > 0 && http.idle_timeout.count() > 0,
                  "The limits and timeouts of 'http' must be above 0.");
}

void read_postgresql(Section& section, PostgresqlSettings& postgresql) {
  section.read("enabled", postgresql.enabled);
  section.read("port", postgresql.port);
  section.read("max_connections", postgresql.max_connections);
  section.read("request_timeout", postgresql.request_timeout);
  section.read("write_timeout", postgresql.write_timeout);
  section.require(postgresql.request_timeout.count() > 0 && postgresql.write_timeout.count() > 0,
                  "The timeouts of 'postgresql' must be above zero.");
}

void read_tls(Section& section, TlsSettings& tls) {
  section.read_path("certificate", tls.certificate);
  section.read_path("key", tls.key);
  section.require(!tls.certificate.empty() && !tls.key.empty(), "'tls' needs both a certificate and a key.");
}

void read_log(Section& section, LogSettings& log) {
  section.read_choice("level", log.level, log_level_names());
  section.read_path("file", log.file);
  section.read("slow_query", log.slow_query);
}

void read_queries(Section& section, engine::ServingOptions& queries) {
  section.read("timeout", queries.timeout);
  section.read_bytes("memory", queries.query_memory_bytes);
  section.read("max_heavy", queries.max_heavy_queries);
  section.read("max_waiting", queries.max_waiting_queries);
  section.read("poll_interval", queries.poll_interval);
  section.require(queries.timeout.count() > 0 && queries.poll_interval.count() > 0,
                  "The timeout and poll_interval of 'queries' must be above 0.");
  constexpr std::uint64_t kLeastBytes = std::uint64_t{128} << 20;
  section.require(queries.query_memory_bytes == 0 || queries.query_memory_bytes >= kLeastBytes,
                  "The memory of 'queries' must be 0 or at least 128MB, as reading a file and streaming a "
                  "result need buffers.");
}

void read_cache(Section& section, engine::ServingOptions& queries) {
  section.read_bytes("memory", queries.cache_bytes);
  section.read("memcached", queries.memcached);
}

void read_ldap(Section& section, engine::LdapOptions& ldap) {
  section.read("url", ldap.url);
  ldap.start_tls = engine::crosses_network_unencrypted(ldap.url);
  section.read("start_tls", ldap.start_tls);
  section.read_path("ca_file", ldap.ca_file);
  section.read("bind_dn", ldap.bind_dn);
  section.read("bind_password", ldap.bind_password);
  section.read("user_base", ldap.user_base);
  section.read("user_filter", ldap.user_filter);
  section.read("name_attribute", ldap.name_attribute);
  section.read("group_base", ldap.group_base);
  section.read("group_filter", ldap.group_filter);
  section.read("admin_group", ldap.admin_group);
  section.read("timeout", ldap.timeout);
  section.read("recheck", ldap.recheck);
  section.require(!ldap.url.empty() && !ldap.user_base.empty(), "'ldap' needs a url and a user_base.");
}

void read_jobs(Section& section, engine::SchedulerOptions& jobs) {
  section.read("concurrency", jobs.concurrency);
  section.read_bytes("memory", jobs.memory_bytes);
  section.read("threads", jobs.threads);
  section.read("niceness", jobs.niceness);
  section.read("lease", jobs.lease);
  section.read("poll_interval", jobs.source_poll);
  section.require(jobs.concurrency > 0,
                  "The concurrency of 'jobs' must be above 0. For none, use 'role: query'.");
  section.require(jobs.niceness <= 19, "The niceness of 'jobs' must be from 0 to 19.");
  section.require(jobs.lease >= std::chrono::seconds(1), "The lease of 'jobs' must be 1s or more.");
}

void read_webhook(Section& section, engine::WebhookOptions& webhook) {
  section.read("url", webhook.url);
  section.read("authorization", webhook.authorization);
  section.read("timeout", webhook.timeout);
  section.read("stale_after", webhook.stale_after);
  section.require(webhook.url.starts_with("http://") || webhook.url.starts_with("https://"),
                  "'webhook' needs a url that starts with http:// or https://.");
  section.require(
      std::ranges::none_of(webhook.url + webhook.authorization,
                           [](unsigned char letter) { return letter < ' '; }),
      "The url or authorization of 'webhook' has a line break or a control character. Remove it.");
  section.require(webhook.timeout.count() > 0, "The timeout of 'webhook' must be above 0.");
}

void read_top(Section& top, Configuration& all) {
  top.read("host", all.host);
  top.read("shutdown_grace", all.shutdown_grace);
  top.read("session_idle", all.access.session_idle);
  top.section("http", [&](Section& section) { read_http(section, all.http); });
  top.section("postgresql", [&](Section& section) { read_postgresql(section, all.postgresql); });
  top.section("tls", [&](Section& section) { read_tls(section, all.tls); });
  top.section("log", [&](Section& section) { read_log(section, all.log); });
  top.section("queries", [&](Section& section) { read_queries(section, all.queries); });
  top.section("cache", [&](Section& section) { read_cache(section, all.queries); });
  top.read_choice("role", all.role, {"all", "query", "job"});
  top.section("jobs", [&](Section& section) { read_jobs(section, all.jobs); });
  top.section("webhook", [&](Section& section) { read_webhook(section, all.jobs.webhook); });
  top.section("ldap", [&](Section& section) { read_ldap(section, all.access.ldap.emplace()); });
}

}  // namespace

const std::vector<std::string>& log_level_names() {
  static const std::vector<std::string> kNames{"debug", "info", "warning", "error"};
  return kNames;
}

Configuration read_configuration(const std::string& path) {
  Configuration configuration;
  Section::read_all(yaml::parse(yaml::read_file(path), path), std::filesystem::path(path).parent_path(),
                    [&](Section& top) { read_top(top, configuration); });
  return configuration;
}

}  // namespace cubit::server
