#include "server/pg/session/session.hpp"

#include <algorithm>

#include "server/configuration/configuration.hpp"
#include "server/log.hpp"
#include "server/pg/session/row_writer.hpp"
#include "server/pg/values/parameters.hpp"
#include "server/pg/wire/replies.hpp"
#include "sql/script.hpp"

namespace cubit::pg {
namespace {

/// Takes the next statement that is not empty off the front of `script`; or nothing, at its end.
TokenSpan take_statement(TokenSpan& script) {
  const auto first = std::ranges::find_if(script, [](std::string_view token) { return token != ";"; });
  const auto end = std::find(first, script.end(), ";");
  script = {end, script.end()};
  return {first, end};
}

/// One that is too long is read before it is refused: libpq misses an error if the connection ends while it
/// sends.
std::string_view read_message_body(net::Connection& connection) {
  constexpr std::size_t kSkippedAtOnce = std::size_t{64} << 10;
  const std::string length(connection.read(4));
  if (const std::size_t size = Reader(length).get<std::uint32_t>(); size > kMaxMessageBytes) {
    for (std::size_t left = size - length.size(); left > 0;) {
      left -= connection.read(std::min(left, kSkippedAtOnce)).size();
    }
  }
  return connection.read(body_size(length, kMaxMessageBytes));
}

/// While it lives, cancel requests reach `control`.
class Cancellable {
 public:
  Cancellable(Cancellations::Entry& entry, Control& control) : entry_(entry) { entry_.aim_at(&control); }
  Cancellable(const Cancellable&) = delete;
  Cancellable& operator=(const Cancellable&) = delete;
  ~Cancellable() { entry_.aim_at(nullptr); }

 private:
  Cancellations::Entry& entry_;
};

}  // namespace

Session::Session(net::Connection& connection, const server::Services& services, Catalogs& catalogs,
                 Cancellations& cancellations, SignedIn client)
    : connection_(connection),
      services_(services),
      cancellation_(cancellations),
      settings_(client.caller->name(), std::move(client.project), cancellation_.key().process),
      backend_(services, catalogs, settings_, std::move(client.caller)),
      executor_(connection, backend_, settings_) {
  std::string& out = connection_.output();
  for (const auto& [name, value] : client.settings) {
    try {
      executor_.set(name, value, /*local=*/false);
    } catch (const Error& error) {
      // Drivers send their machine's zone, encoding and date style unasked, and follow what they are told
      // below.
      if (!settings_.has(name) || !settings_.get(name).is_reported || name == "session_authorization") {
        throw;
      }
      put_warning(out, error.what());
    }
  }
  settings_.keep_as_initial();
  for (const Setting& setting : settings_.all()) {
    if (setting.is_reported) {
      put_status(out, setting.name, setting.value);
    }
  }
  reported_application_ = settings_.application_name();
  put_reply(out, Reply::kCancelKey, [&] {
    put(out, cancellation_.key().process);
    put(out, cancellation_.key().secret);
  });
}

void Session::serve() {
  report_ready();
  for (Message message = next_message(); !std::holds_alternative<message::Terminate>(message);
       message = next_message()) {
    answer(message);
  }
}

Message Session::next_message() {
  if (!connection_.output().empty() &&
      (connection_.buffered().empty() || connection_.output().size() >= kFlushBytes)) {
    connection_.flush();
  }
  if (connection_.buffered().empty()) {
    connection_.set_activity(net::Activity::kIdle);
    connection_.read_without_deadline();
    if (connection_.stopping() || !connection_.receive()) {
      if (connection_.stopping()) {
        throw Error(state::kShutdown, "The server is shutting down.");
      }
      return message::Terminate{};
    }
    connection_.set_activity(net::Activity::kBusy);
  }
  connection_.read_within(services_.configuration.postgresql.request_timeout);
  const char type = connection_.read(1).front();
  require_message_type(type);
  return parse_message(type, read_message_body(connection_));
}

template <class Action>
bool Session::attempt(Action&& action) {
  net::PeerControl control(connection_);
  const Cancellable cancellable(cancellation_, control);
  try {
    action(control);
    return true;
  } catch (const net::Disconnected&) {
    throw;
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::kUnauthenticated) {
      throw;
    }
    put_error(connection_.output(), error, /*fatal=*/false);
  } catch (const std::exception& error) {
    server::log(server::LogLevel::kError, "A statement of {} failed: {}", settings_.user(), error.what());
    put_error(connection_.output(), error, /*fatal=*/false);
  }
  executor_.fail();
  return false;
}

void Session::answer(const Message& message) {
  const auto* execute = std::get_if<message::Execute>(&message);
  if (undescribed_ && (execute == nullptr || execute->portal != *undescribed_)) {
    const std::shared_ptr<Portal> portal = executor_.find_portal(*undescribed_);
    undescribed_.reset();
    skipping_ = !attempt([&](Control& control) { describe_portal(*portal, control); });
  }
  std::visit(
      [&]<class Type>(const Type& one) {
        if constexpr (std::is_same_v<Type, message::Sync>) {
          report_ready();
        } else if constexpr (std::is_same_v<Type, message::Flush> ||
                             std::is_same_v<Type, message::Terminate>) {
          connection_.flush();
        } else if constexpr (std::is_same_v<Type, message::Copy>) {
          return;  // Drivers send rows without waiting to hear that COPY is refused.
        } else if (!skipping_) {
          skipping_ = !attempt([&](Control& control) { handle(one, control); });
          if constexpr (std::is_same_v<Type, message::Query> || std::is_same_v<Type, message::FunctionCall>) {
            report_ready();
          }
        }
      },
      message);
}

void Session::report_ready() {
  skipping_ = false;
  std::string& out = connection_.output();
  const char status = executor_.settle();
  if (const std::string_view application = settings_.application_name();
      application != reported_application_) {
    reported_application_ = application;
    put_status(out, "application_name", application);
  }
  put_reply(out, Reply::kReady, [&] { out += status; });
  connection_.flush();
}

void Session::handle(const message::Query& query, Control& control) {
  const std::vector<std::string_view> tokens = sql::tokens_of(query.sql);
  TokenSpan script = tokens;
  TokenSpan statement = take_statement(script);
  do {
    control.check();
    backend_.refresh_caller();
    Portal portal{std::make_shared<Prepared>(statement, std::vector<Oid>(), settings_)};
    if (const Command& command = portal.statement->command; command.kind == Command::Kind::kFetch) {
      executor_.admit(command);
      portal.formats = executor_.find_portal(command.name)->formats;
    }
    executor_.execute(portal, 0, /*describes=*/true, control);
    if (connection_.output().size() >= kFlushBytes) {
      connection_.flush();
    }
    statement = take_statement(script);
  } while (!statement.empty());
}

void Session::handle(const message::Parse& parse, Control& /*control*/) {
  if (parse.statement.empty()) {
    executor_.close_statement({});
  }
  const std::vector<std::string_view> tokens = sql::tokens_of(parse.sql);
  TokenSpan script = tokens;
  auto statement = std::make_shared<Prepared>(take_statement(script), parse.types, settings_);
  if (!take_statement(script).empty()) {
    throw Error(state::kSyntax, "A prepared statement cannot hold several statements.");
  }
  executor_.admit(statement->command);
  executor_.add_statement(parse.statement, std::move(statement));
  put_reply(connection_.output(), Reply::kParseComplete);
}

std::vector<sql::ResultColumn> Session::describe_statement(Prepared& statement) {
  std::vector<Oid> types = statement.query->parameter_types;
  sql::Description description;
  if (statement.command.has_query() || statement.command.kind == Command::Kind::kShow) {
    backend_.refresh_caller();
    std::vector<sql::Parameter> placeholders(types.size());
    std::ranges::transform(types, placeholders.begin(), placeholder_for);
    description = backend_.describe(statement, std::move(placeholders));
  }
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (types[index] == 0) {
      types[index] = index < description.parameters.size()
                         ? wire_type_named(description.parameters[index].type_name).oid()
                         : oid::kText;
    }
  }
  statement.inferred = std::move(types);
  return std::move(description.columns);
}

void Session::handle(const message::Bind& bind, Control& /*control*/) {
  Portal portal{.statement = executor_.find_statement(bind.statement), .formats = bind.result_formats};
  Prepared& statement = *portal.statement;
  const std::vector<Oid>& declared = statement.query->parameter_types;
  executor_.admit(statement.command);
  if (bind.values.size() != declared.size()) {
    throw Error(state::kProtocolViolation, "The statement has {} parameters, but Bind gave {} values.",
                declared.size(), bind.values.size());
  }
  portal.parameters.resize(declared.size());
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (const std::optional<std::string_view>& value = bind.values[index]) {
      const bool binary = bind.value_formats.is_binary(index);
      const bool infers = declared[index] == 0 && (binary || needs_type(*value));
      if (infers && statement.inferred.empty()) {
        describe_statement(statement);
      }
      portal.parameters[index] =
          decode_parameter(*value, infers ? statement.inferred[index] : declared[index], binary);
    }
  }
  executor_.add_portal(bind.portal, std::move(portal));
  put_reply(connection_.output(), Reply::kBindComplete);
}

void Session::describe_portal(Portal& portal, Control& control) {
  backend_.refresh_caller();
  portal.promised =
      put_row_description(connection_.output(), executor_.columns_of(portal, control), portal.formats);
  executor_.promise(*portal.statement, portal.promised);
}

void Session::handle(const message::Describe& describe, Control& control) {
  std::string& out = connection_.output();
  if (describe.is_portal) {
    if (executor_.find_portal(describe.name)->statement->returns_rows()) {
      undescribed_ = describe.name;
    } else {
      put_reply(out, Reply::kNoData);
    }
    return;
  }
  Portal unbound{executor_.find_statement(describe.name)};
  Prepared& statement = *unbound.statement;
  std::vector<sql::ResultColumn> columns = describe_statement(statement);
  if (statement.command.kind == Command::Kind::kFetch) {
    columns = executor_.columns_of(unbound, control);
  }
  put_reply(out, Reply::kParameterDescription, [&] {
    put(out, static_cast<std::uint16_t>(statement.inferred.size()));
    std::ranges::for_each(statement.inferred, [&](Oid type) { put(out, type); });
  });
  if (statement.returns_rows()) {
    executor_.promise(statement, put_row_description(out, columns, {}));
  } else {
    put_reply(out, Reply::kNoData);
  }
}

void Session::handle(const message::Close& close, Control& /*control*/) {
  if (close.is_portal) {
    executor_.close_portal(close.name);
  } else {
    executor_.close_portals_of(close.name);
    executor_.close_statement(close.name);
  }
  put_reply(connection_.output(), Reply::kCloseComplete);
}

void Session::handle(const message::Execute& execute, Control& control) {
  const bool describes = std::exchange(undescribed_, std::nullopt).has_value();
  backend_.refresh_caller();
  executor_.execute(*executor_.find_portal(execute.portal), execute.max_rows, describes, control);
}

void Session::handle(const message::FunctionCall& /*call*/, Control& /*control*/) {
  throw Error(state::kUnsupported, "Fast-path calls are not supported. Call the function in a SELECT.");
}

}  // namespace cubit::pg
