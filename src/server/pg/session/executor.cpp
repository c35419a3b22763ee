#include "server/pg/session/executor.hpp"

#include <algorithm>

#include "server/pg/session/row_writer.hpp"
#include "server/pg/wire/replies.hpp"

namespace cubit::pg {
namespace {

using Kind = Command::Kind;

/// For prepared statements, for portals and for savepoints, each.
constexpr std::size_t kMaxKeptBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxPortals = 64;
constexpr std::size_t kMaxSavepoints = 10'000;

}  // namespace

void Executor::add_statement(std::string_view name, std::shared_ptr<Prepared> statement) {
  if (name.empty()) {
    close_statement(name);
  } else if (statements_.contains(name)) {
    throw Error(state::kDuplicateStatement, "The prepared statement '{:.100}' already exists.", name);
  }
  count(*statement, name.empty() ? 0 : name.size() + statement->bytes());
  statements_.emplace(name, std::move(statement));
}

void Executor::count(Prepared& statement, std::size_t more_bytes) {
  if (statement_bytes_ + more_bytes > kMaxKeptBytes) {
    throw Error(state::kLimit, "A session's prepared statements may take {} MB. Deallocate some.",
                kMaxKeptBytes >> 20);
  }
  statement_bytes_ += more_bytes;
  statement.counted_bytes += more_bytes;
}

void Executor::promise(Prepared& statement, std::vector<WireType> types) {
  if (statement.counted_bytes > 0 && types.size() > statement.promised.size()) {
    count(statement, (types.size() - statement.promised.size()) * sizeof(WireType));
  }
  statement.promised = std::move(types);
}

void Executor::require_room(std::string_view name, std::size_t bytes) const {
  if (portals_.contains(name)) {
    throw Error(state::kDuplicatePortal, "The cursor '{:.100}' already exists.", name);
  }
  for (const auto& entry : portals_) {
    bytes += entry.second->counted_bytes;
  }
  if (portals_.size() - portals_.count("") >= kMaxPortals || bytes > kMaxKeptBytes) {
    throw Error(state::kLimit,
                "A session may have {} cursors open, with {} MB of statements and values. Close some.",
                kMaxPortals, kMaxKeptBytes >> 20);
  }
}

void Executor::add_portal(std::string_view name, Portal portal) {
  if (!name.empty()) {
    portal.counted_bytes = name.size() + portal.bytes();
    require_room(name, portal.counted_bytes);
  }
  portal.number = next_portal_++;
  portals_[std::string(name)] = std::make_shared<Portal>(std::move(portal));
}

const std::shared_ptr<Prepared>& Executor::find_statement(std::string_view name) const {
  const auto found = statements_.find(name);
  if (found == statements_.end()) {
    throw Error(state::kUnknownStatement, "There is no prepared statement '{:.100}'.", name);
  }
  return found->second;
}

std::shared_ptr<Portal> Executor::find_portal(std::string_view name) const {
  const auto found = portals_.find(name);
  if (found == portals_.end()) {
    throw Error(state::kUnknownPortal,
                "There is no cursor '{:.100}'. Unless declared WITH HOLD, one ends with its transaction.",
                name);
  }
  return found->second;
}

void Executor::close_statement(std::string_view name) {
  if (const auto found = statements_.find(name); found != statements_.end()) {
    statement_bytes_ -= std::exchange(found->second->counted_bytes, 0);
    statements_.erase(found);
  }
}

void Executor::close_portals_of(std::string_view statement) {
  if (const auto found = statements_.find(statement); found != statements_.end()) {
    std::erase_if(portals_, [&](const auto& entry) { return entry.second->statement == found->second; });
  }
}

void Executor::close_portal(std::string_view name) { portals_.erase(std::string(name)); }

void Executor::admit(const Command& command) const {
  if (has_failed_ && command.kind != Kind::kCommit && command.kind != Kind::kRollback &&
      command.kind != Kind::kRollbackTo && command.kind != Kind::kEmpty) {
    throw Error(state::kFailedTransaction,
                "A statement of this transaction has failed. Send ROLLBACK first.");
  }
}

char Executor::settle() {
  if (in_transaction()) {
    return has_failed_ ? 'E' : 'T';
  }
  settings_.values().local.clear();
  std::erase_if(portals_, [](const auto& entry) { return !entry.second->outlasts_transaction; });
  return 'I';
}

void Executor::warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    put_warning(connection_.output(), warning);
  }
}

void Executor::set(const std::string& name, const std::optional<std::string>& value, bool local) {
  if (value && name == "search_path") {
    backend_.check_search_path(*value);
  }
  if (const std::string warning = settings_.set(name, value, local); !warning.empty()) {
    put_warning(connection_.output(), warning);
  }
}

Producer Executor::start(Portal& portal) {
  Prepared statement = *portal.statement;  // What is kept must not outgrow what was counted.
  statement.follow(settings_);
  for (const auto& [name, value] : statement.query->assignments) {
    set(name, value, /*local=*/false);
  }
  return backend_.producer(statement, std::move(portal.parameters));
}

RowStream& Executor::stream_of(Portal& portal) {
  if (!portal.stream) {
    if (portal.has_ended || portal.statement->command.kind == Kind::kFetch ||
        !portal.statement->returns_rows()) {
      throw Error(state::kUnknownPortal, "That portal has no rows to fetch.");
    }
    portal.stream = std::make_unique<RowStream>(start(portal));
  }
  return *portal.stream;
}

std::vector<sql::ResultColumn> Executor::columns_of(Portal& portal, Control& control) {
  const Command& command = portal.statement->command;
  if (command.kind == Kind::kFetch) {
    return stream_of(*find_portal(command.name)).columns(control);
  }
  return portal.stream ? portal.stream->columns(control)
                       : backend_.describe(*portal.statement, portal.parameters).columns;
}

void Executor::execute(Portal& portal, std::uint64_t max_rows, bool describes, Control& control) {
  const Command& command = portal.statement->command;
  admit(command);
  if (portal.statement->returns_rows()) {
    return send_rows(portal, max_rows == 0 ? kAllRows : max_rows, describes, control);
  }
  if (command.kind == Kind::kEmpty) {
    return put_reply(connection_.output(), Reply::kEmptyQuery);
  }
  put_complete(connection_.output(), perform(portal, control));
}

void Executor::send_rows(Portal& portal, std::uint64_t max_rows, bool describes, Control& control) {
  const Command& command = portal.statement->command;
  const bool fetches = command.kind == Kind::kFetch;
  const std::shared_ptr<Portal> cursor = fetches ? find_portal(command.name) : nullptr;
  const std::uint64_t left = command.count - (fetches ? portal.rows_sent : 0);
  if (portal.promised.empty() && !describes) {
    portal.promised = portal.statement->promised;
  }
  RowWriter writer(connection_, portal.formats, portal.promised, describes);
  if (fetches || portal.stream || (max_rows != kAllRows && !portal.has_ended)) {
    RowStream& stream = stream_of(fetches ? *cursor : portal);
    writer.begin(stream.columns(control));
    stream.take(std::min(max_rows, left), control,
                [&](const std::vector<Column>& batch, Rows rows) { writer.write(batch, rows); });
    warn(stream.take_warnings());
  } else if (!std::exchange(portal.has_ended, true)) {
    warn(start(portal)(writer, control));
  } else if (describes) {
    put_reply(connection_.output(), Reply::kNoData);
  }
  if (describes) {
    promise(*portal.statement, portal.promised);
  }
  const std::uint64_t rows = writer.rows_written();
  portal.rows_sent += rows;
  if (rows == max_rows && rows != left) {
    return put_reply(connection_.output(), Reply::kPortalSuspended);
  }
  put_complete(connection_.output(), fetches || command.kind == Kind::kQuery
                                         ? fmt::format("{} {}", command.tag, rows)
                                         : command.tag);
}

std::string Executor::perform(Portal& portal, Control& control) {
  const Command& command = portal.statement->command;
  switch (command.kind) {
    case Kind::kSet:
      command.name.empty() ? settings_.reset_all() : set(command.name, command.value, command.local);
      break;
    case Kind::kBegin:
      set("transaction_isolation", command.value, /*local=*/true);
      if (!in_transaction()) {
        add_mark({});
      }
      break;
    case Kind::kCommit:
    case Kind::kRollback:
      return end_transaction(command);
    case Kind::kSavepoint:
      require_transaction();
      add_mark(command.name);
      break;
    case Kind::kRelease:
      marks_.resize(savepoint(command.name));
      break;
    case Kind::kRollbackTo:
      roll_back_to(savepoint(command.name));
      break;
    case Kind::kDeclare:
      declare(portal, control);
      break;
    case Kind::kMove:
      return fmt::format(
          "MOVE {}",
          stream_of(*find_portal(command.name)).take(command.count, control, [](const auto&, Rows) {}));
    case Kind::kClose:
      close_cursors(command.name);
      break;
    case Kind::kDeallocate:
      deallocate(command.name);
      break;
    case Kind::kDiscardAll:
      close_cursors({});
      deallocate({});
      settings_.reset_all();
      break;
    default:
      break;
  }
  return command.tag;
}

void Executor::declare(Portal& portal, Control& control) {
  const Command& command = portal.statement->command;
  auto query = std::make_shared<Prepared>(*portal.statement);
  query->command = {Kind::kQuery, "SELECT"};
  Portal cursor{.statement = std::move(query),
                .parameters = portal.parameters,
                .formats = Formats(std::vector<bool>{command.binary}),
                .outlasts_transaction = command.hold};
  add_portal(command.name, std::move(cursor));
  try {
    stream_of(*find_portal(command.name)).columns(control);  // A mistake in the query is reported now.
  } catch (...) {
    close_portal(command.name);
    throw;
  }
}

void Executor::close_cursors(const std::string& name) {
  if (name.empty()) {
    portals_.clear();
  } else {
    find_portal(name);
    close_portal(name);
  }
}

void Executor::deallocate(const std::string& name) {
  if (name.empty()) {
    std::erase_if(statements_,
                  [](const auto& entry) { return std::exchange(entry.second->counted_bytes, 0) > 0; });
    statement_bytes_ = 0;
  } else {
    find_statement(name);
    close_statement(name);
  }
}

void Executor::require_transaction() const {
  if (!in_transaction()) {
    throw Error(state::kNoTransaction, "Savepoints need a transaction. Send BEGIN first.");
  }
}

void Executor::add_mark(const std::string& name) {
  const std::size_t bytes =
      (marks_.empty() ? 0 : marks_.back().bytes) + name.size() + settings_.values().bytes();
  if (marks_.size() > kMaxSavepoints || bytes > kMaxKeptBytes) {
    throw Error(state::kLimit,
                "A transaction may have {} savepoints, which keep {} MB of settings. Release some.",
                kMaxSavepoints, kMaxKeptBytes >> 20);
  }
  marks_.push_back({name, settings_.values(), next_portal_, bytes});
}

std::size_t Executor::savepoint(const std::string& name) const {
  require_transaction();
  for (std::size_t index = marks_.size() - 1; index > 0; --index) {
    if (marks_[index].name == name) {
      return index;
    }
  }
  throw Error(state::kUnknownSavepoint, "There is no savepoint '{}'.", name);
}

void Executor::roll_back_to(std::size_t mark) {
  marks_.resize(mark + 1);
  settings_.values() = marks_.back().settings;
  std::erase_if(portals_,
                [&](const auto& entry) { return entry.second->number >= marks_.back().next_portal; });
  has_failed_ = false;
}

std::string Executor::end_transaction(const Command& command) {
  const bool rolls_back = command.kind == Kind::kRollback || has_failed_;
  if (rolls_back && in_transaction()) {
    roll_back_to(0);
  }
  marks_.clear();
  settle();
  if (command.chain) {
    add_mark({});
  }
  return rolls_back ? "ROLLBACK" : "COMMIT";
}

}  // namespace cubit::pg
