#include "server/api/dispatcher.hpp"

#include <algorithm>
#include <set>

#include "base/meter.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/answer/snapshot.hpp"
#include "engine/core.hpp"
#include "engine/engine.hpp"
#include "engine/serving/snapshots.hpp"
#include "server/api/credentials.hpp"
#include "server/api/errors.hpp"
#include "server/log.hpp"
#include "server/metrics.hpp"
#include "sql/interruption.hpp"

namespace cubit::server {
namespace {

bool is_variable(const std::string& segment) { return segment.starts_with('{'); }

bool matches(const Routes::Entry& entry, const http::Request& request) {
  return std::ranges::equal(entry.segments, request.segments, [](const auto& pattern, const auto& segment) {
    return is_variable(pattern) || pattern == segment;
  });
}

bool is_of_the_api(const std::vector<std::string>& segments) {
  const std::size_t first = !segments.empty() && segments.front() == "kylin" ? 1 : 0;
  return first < segments.size() && segments[first] == "api";
}

void add_security_headers(http::Response& response) {
  response.add_header("Cache-Control", "no-store");
  response.add_header("X-Content-Type-Options", "nosniff");
  response.add_header("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'");
}

std::string only_project_of_caller(Call& call) {
  std::vector<std::string> projects = call.engine().core().snapshots().recent_project_names();
  std::erase_if(projects,
                [&](const std::string& one) { return !call.caller().may(engine::Role::kQuery, one); });
  if (projects.size() != 1) {
    projects = projects_of(call, call.caller());
  }
  if (projects.size() == 1) {
    return projects.front();
  }
  if (projects.empty() && !call.caller().is_system_admin()) {
    throw UserError(ErrorCode::kForbidden, "You have no role in any project. Ask an admin for one.");
  }
  throw StatusError(400,
                    {ErrorCode::kInvalidArgument, "The request names no project. {}",
                     projects.empty() ? "Create one first." : "Name one of: " + join(projects, ", ") + '.'});
}

/// Checks the role before it looks for the project, so that a refusal does not tell which projects exist.
std::string checked_project(const Permission& permission, Call& call) {
  std::string name = permission.project(call);
  if (name.empty()) {
    name = only_project_of_caller(call);
  }
  call.caller().require(permission.role, name);
  engine::Core& core = call.engine().core();
  try {
    if (permission.role == engine::Role::kQuery) {
      return core.snapshot(name)->project().name();
    }
    return core.home().catalog().read([&](auto& reader) { return engine::resolve_project(reader, name); });
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
    throw StatusError(is_kylins(call.request()) ? 400 : 404,
                      {ErrorCode::kNotFound, "There is no project {}.{}", quote_text(name),
                       suggestion(name, projects_of(call, call.caller()))});
  }
}

/// `?dryrun=true` must not apply anything. Kylin's clients send parameters that mean nothing here.
void refuse_unknown_parameters(const Route& route, const http::Request& request) {
  if (request.method == Method::kGet || request.query.empty() || is_kylins(request)) {
    return;
  }
  std::vector<std::string> known;
  std::ranges::transform(route.parameters, std::back_inserter(known), &QueryParameter::name);
  for (const auto& [name, value] : request.query) {
    if (name != "project" && std::ranges::count(known, name) == 0) {
      throw UserError(ErrorCode::kInvalidArgument, "This route takes no parameter '{}'.{}", name,
                      suggestion(name, known));
    }
  }
}

/// Managers send SQL too, in definitions and rules, and binding it works out its constants. So their requests
/// get the memory of a query, each and together, and stop when the client goes.
void handle_within_limits(const Route& route, Call& call, Meter& all) {
  Meter meter(all.memory_limit(), &all);
  bool is_handled = false;
  try {
    const Meter::Scope metered(&meter);
    const sql::Interruptible interruptible(call.control());
    route.handler(call);
    is_handled = true;
  } catch (const std::exception&) {
    if (!meter.ran_out_of_memory()) {
      throw;
    }
  }
  // A handler may itself have replied that the SQL is at fault.
  if (meter.ran_out_of_memory() && (!is_handled || call.response().status() >= 400)) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "The request needs more than the {} of memory that the server has for it. Look for huge "
                    "constants in its SQL, or have the server's --memory raised.",
                    format_size(meter.memory_limit()));
  }
}

/// The status of a response that has started cannot be taken back. So that no client takes what it got for
/// the whole, the body gets no proper end.
[[noreturn]] void break_off(const Failure& failure, http::Response& response) {
  response.body() += "\nError: " + failure.message + '\n';
  response.flush();
  throw net::Disconnected("A response was broken off: " + failure.message);
}

}  // namespace

Dispatcher::Dispatcher(const Services& services, const Routes& routes)
    : services_(services),
      entries_(routes.entries()),
      console_(services.configuration.http.console),
      managers_memory_(services.engine.core().home().memory_bytes() / 4 * 5) {
  std::ranges::stable_sort(entries_, [](const Routes::Entry& left, const Routes::Entry& right) {
    return std::ranges::lexicographical_compare(left.segments, right.segments, {}, is_variable, is_variable);
  });
}

const Routes::Entry* Dispatcher::find(const http::Request& request) const {
  const auto found = std::ranges::find_if(entries_, [&](const Routes::Entry& entry) {
    return entry.route.method == request.method && matches(entry, request);
  });
  return found == entries_.end() ? nullptr : &*found;
}

void Dispatcher::run(const Routes::Entry& entry, Call& call) const {
  const http::Request& request = call.request();
  for (std::size_t index = 0; index < entry.segments.size(); ++index) {
    if (const std::string& segment = entry.segments[index]; is_variable(segment)) {
      call.path_values_.emplace_back(segment.substr(1, segment.size() - 2), request.segments[index]);
    }
  }
  call.caller_ = authenticate(request, *services_.access);
  const Permission& permission = entry.route.permission;
  if (permission.kind != Permission::Kind::kAnyone) {
    const engine::Caller& caller = call.caller();
    if (permission.kind == Permission::Kind::kSystemAdmin && !caller.is_system_admin()) {
      throw UserError(ErrorCode::kForbidden, "Only a system admin may do this.");
    }
    if (permission.project) {
      call.project_ = checked_project(permission, call);
    }
  }
  refuse_unknown_parameters(entry.route, request);
  // Kylin's ODBC driver can decode only the results of queries.
  if (request.method == Method::kGet && request.header("User-Agent") == "KylinODBCDriver") {
    call.response().never_compress();
  }
  if (permission.role >= engine::Role::kManagement && !call.caller().is_system_admin()) {
    handle_within_limits(entry.route, call, managers_memory_);
  } else {
    entry.route.handler(call);
  }
}

void Dispatcher::respond_without_route(Call& call) const {
  const http::Request& request = call.request();
  std::set<std::string> methods;
  for (const Routes::Entry& entry : entries_) {
    if (matches(entry, request)) {
      methods.emplace(name_of(entry.route.method));
    }
  }
  if (methods.empty()) {
    throw StatusError(
        404, {ErrorCode::kNotFound, "There is no route {}. /api/openapi.json lists them.", request.path});
  }
  const std::string allowed = join(std::vector(methods.begin(), methods.end()), ", ");
  call.response().add_header("Allow", allowed);
  throw StatusError(
      405, {ErrorCode::kUnsupported, "{} takes {}, not {}.", request.path, allowed, name_of(request.method)});
}

bool Dispatcher::respond(const http::Request& request, http::Response& response, Control& control) {
  const auto began = net::Clock::now();
  const Routes::Entry* const entry = find(request);
  Call call(services_, request, response, control);
  try {
    if (entry != nullptr) {
      add_security_headers(response);
      run(*entry, call);
    } else if (request.method != Method::kGet || is_of_the_api(request.segments) ||
               !console_.serve(request, response)) {
      add_security_headers(response);
      respond_without_route(call);
    }
  } catch (const net::Disconnected&) {
    throw;
  } catch (const std::exception& error) {
    const Failure failure =
        failure_of(error, request, entry != nullptr ? entry->route.refusals : KylinRefusals::kByCode);
    if (failure.code == "internal") {
      log(LogLevel::kError, "{} {} failed: {}", name_of(request.method), request.path, failure.message);
    }
    if (response.started()) {
      break_off(failure, response);
    }
    reply_failure(failure, request, response);
  }
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(net::Clock::now() - began);
  services_.metrics.count_request(response.status(), time);
  log(LogLevel::kDebug, "{} {} {} {}: {} in {} us", request.peer_address,
      call.signed_in() ? std::string_view(call.caller().name()) : "-", name_of(request.method), request.path,
      response.status(), time.count());
  return call.signed_in();
}

void Dispatcher::admit_large_body(const http::Request& request) {
  if (!authenticate(request, *services_.access)) {
    throw UserError(ErrorCode::kUnauthenticated, "Sign in to send a body of more than {}.",
                    format_size(http::kSmallBodyBytes));
  }
}

void Dispatcher::refuse(const std::exception& error, const http::Request& request, http::Response& response) {
  add_security_headers(response);
  reply_failure(failure_of(error, request, KylinRefusals::kByCode), request, response);
  services_.metrics.count_request(response.status(), {});
}

}  // namespace cubit::server
