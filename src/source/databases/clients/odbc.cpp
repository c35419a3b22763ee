#include <sql.h>
#include <sqlext.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/pause.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "source/databases/clients/values.hpp"

namespace cubit::source::databases {
namespace {

struct Odbc {
  SharedLibrary library{"libodbc.so.2", "Install unixODBC (Debian: unixodbc) and the database's driver."};
  CUBIT_IMPORT(SQLAllocHandle);
  CUBIT_IMPORT(SQLFreeHandle);
  CUBIT_IMPORT(SQLSetEnvAttr);
  CUBIT_IMPORT(SQLSetConnectAttr);
  CUBIT_IMPORT(SQLSetStmtAttr);
  CUBIT_IMPORT(SQLDrivers);
  CUBIT_IMPORT(SQLDriverConnect);
  CUBIT_IMPORT(SQLDisconnect);
  CUBIT_IMPORT(SQLEndTran);
  CUBIT_IMPORT(SQLGetInfo);
  CUBIT_IMPORT(SQLGetDiagRec);
  CUBIT_IMPORT(SQLExecDirect);
  CUBIT_IMPORT(SQLBindCol);
  CUBIT_IMPORT(SQLFetch);
  CUBIT_IMPORT(SQLGetData);
  CUBIT_IMPORT(SQLCancel);
};

const Odbc& odbc() {
  static const Odbc functions;
  return functions;
}

SQLCHAR* chars(std::string& text) { return reinterpret_cast<SQLCHAR*>(text.data()); }

/// ODBC passes numbers where pointers go.
SQLPOINTER number(std::uintptr_t value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
    if (!SQL_SUCCEEDED(odbc().SQLAllocHandle(type, parent, &handle_))) {
      throw UserError(ErrorCode::kBadSource, "ODBC refused a new handle. The connection may have been lost.");
    }
    if (type == SQL_HANDLE_ENV) {
      odbc().SQLSetEnvAttr(handle_, SQL_ATTR_ODBC_VERSION, number(SQL_OV_ODBC3), 0);
    }
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { odbc().SQLFreeHandle(type_, handle_); }

  SQLHANDLE get() const { return handle_; }

  void require(SQLRETURN outcome, const Login& login) const {
    if (!SQL_SUCCEEDED(outcome) && outcome != SQL_NO_DATA) {
      std::string state(SQL_SQLSTATE_SIZE + 1, '\0');
      std::string message(SQL_MAX_MESSAGE_LENGTH * 2, '\0');
      odbc().SQLGetDiagRec(type_, handle_, 1, chars(state), nullptr, chars(message),
                           static_cast<SQLSMALLINT>(message.size()), nullptr);
      throw login.failure(to_utf8(message.substr(0, message.find('\0')), "UTF-8"));
    }
  }

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

/// A statement whose calls a Control can stop, although they block.
class Statement {
 public:
  Statement(const Handle& connection, const Login& login, std::string text, Control& control)
      : login_(login),
        control_(control),
        handle_(SQL_HANDLE_STMT, connection.get()),
        text_(std::move(text)),
        watcher_([this](const std::stop_token& stop) { watch(stop); }) {
    odbc().SQLSetStmtAttr(get(), SQL_ATTR_NOSCAN, number(SQL_NOSCAN_ON), 0);
  }

  SQLHANDLE get() const { return handle_.get(); }
  void require(SQLRETURN outcome) const { handle_.require(outcome, login_); }

  void execute() {
    wait_for(
        [&] { return odbc().SQLExecDirect(get(), chars(text_), static_cast<SQLINTEGER>(text_.size())); });
  }

  /// False at the end.
  bool fetch() {
    const auto call = [&] { return odbc().SQLFetch(get()); };
    if (login_.dialect->page_rows == 0) {
      return wait_for(call) != SQL_NO_DATA;
    }
    // The driver holds the rows, so this does not block. Cancelling it would have MariaDB's free them under
    // it.
    const SQLRETURN outcome = call();
    require(outcome);
    return outcome != SQL_NO_DATA;
  }

 private:
  template <class Call>
  SQLRETURN wait_for(Call&& call) {
    waiting_ = true;
    const SQLRETURN outcome = call();
    waiting_ = false;
    // A driver may pass off a cancelled statement as one that has ended.
    if (cancelled_) {
      control_.check();
      throw UserError(ErrorCode::kCancelled, "Cancelled.");
    }
    require(outcome);
    return outcome;
  }

  void watch(const std::stop_token& stop) {
    while (pause_for(stop, std::chrono::milliseconds(50))) {
      try {
        if (waiting_) {
          control_.check();
        }
      } catch (const std::exception&) {
        cancelled_ = true;
        odbc().SQLCancel(get());
      }
    }
  }

  const Login& login_;
  Control& control_;
  Handle handle_;
  std::string text_;
  std::atomic<bool> waiting_ = false;
  std::atomic<bool> cancelled_ = false;
  std::jthread watcher_;
};

/// Every value arrives as text, or a blob as its bytes. If all have a known greatest length, a block of rows
/// arrives in one call; otherwise each is taken from the driver's own block, in as many parts as it needs.
class OdbcReader final : public sql::FeedReader {
 public:
  OdbcReader(const Handle& connection, const Login& login, const Select& select, Control& control)
      : login_(login), statement_(connection, login, text_of(select, *login.dialect), control) {
    for (const Output& output : select.outputs) {
      const bool hex = login.dialect->rule_for(output.type).hex;
      slots_.push_back({output, hex, width_of(output, hex)});
    }
    statement_.execute();
    if (std::ranges::count(slots_, 0, &Slot::width) == 0) {
      bind();
    }
  }

  std::size_t read(std::vector<Column>& columns) override {
    if (ended_) {
      return 0;
    }
    return block_rows_ == 0 ? read_rows(columns) : read_block(columns);
  }

 private:
  static constexpr std::size_t kBatchRows = 2048;
  static constexpr std::size_t kBatchBytes = 4 << 20;

  struct Slot {
    SQLSMALLINT form() const { return output.type.id == TypeId::kBlob && !hex ? SQL_C_BINARY : SQL_C_CHAR; }

    Output output;
    bool hex;
    std::size_t width;  ///< 0 if it has no bound.
    Buffer<char> block;
    std::vector<SQLLEN> lengths;
  };

  static std::string text_of(const Select& select, const DatabaseDialect& dialect) {
    std::vector<std::string> outputs;
    outputs.reserve(select.outputs.size());
    for (const Output& output : select.outputs) {
      outputs.push_back(fill(dialect.rule_for(output.type).fetch, output.sql));
    }
    return fmt::format("SELECT {} FROM {}", join(outputs, ", "), select.from);
  }

  static std::size_t width_of(const Output& output, bool hex) {
    constexpr std::size_t kWidestNumber = 96;
    constexpr std::size_t kLongestBoundText = 1000;
    if (output.type.layout() != Layout::kString) {
      return output.wanted().layout() == Layout::kString ? 0 : kWidestNumber;
    }
    return output.longest == 0 || output.longest > kLongestBoundText ? 0
                                                                     : (output.longest * (hex ? 8 : 4)) + 1;
  }

  void bind() {
    std::size_t row_bytes = 0;
    for (const Slot& slot : slots_) {
      row_bytes += slot.width;
    }
    block_rows_ = std::clamp<std::size_t>(kBatchBytes / row_bytes, 1, kBatchRows);
    statement_.require(
        odbc().SQLSetStmtAttr(statement_.get(), SQL_ATTR_ROW_ARRAY_SIZE, number(block_rows_), 0));
    statement_.require(odbc().SQLSetStmtAttr(statement_.get(), SQL_ATTR_ROWS_FETCHED_PTR, &fetched_, 0));
    statuses_.resize(block_rows_);
    statement_.require(odbc().SQLSetStmtAttr(statement_.get(), SQL_ATTR_ROW_STATUS_PTR, statuses_.data(), 0));
    SQLUSMALLINT position = 0;
    for (Slot& slot : slots_) {
      slot.block.resize(block_rows_ * slot.width);
      slot.lengths.resize(block_rows_);
      statement_.require(odbc().SQLBindCol(statement_.get(), ++position, slot.form(), slot.block.data(),
                                           static_cast<SQLLEN>(slot.width), slot.lengths.data()));
    }
  }

  std::size_t read_block(std::vector<Column>& columns) {
    ended_ = !statement_.fetch();
    const std::size_t rows = ended_ ? 0 : fetched_;
    if (std::ranges::count(std::span(statuses_).first(rows), SQL_ROW_ERROR) > 0) {
      statement_.require(SQL_ERROR);
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Slot& slot = slots_[index];
      columns[index].resize(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const char* text = &slot.block[row * slot.width];
        const auto length = static_cast<std::size_t>(slot.lengths[row]);
        if (slot.lengths[row] == SQL_NULL_DATA) {
          columns[index].set_null(row);
        } else if (length < slot.width) {
          set(slot, {text, length}, columns[index], row);
        } else {
          throw login_.failure(misfit(slot.output, {text, slot.width - 1}));
        }
      }
    }
    return rows;
  }

  std::size_t read_rows(std::vector<Column>& columns) {
    std::size_t rows = 0;
    for (std::size_t bytes = 0; rows < kBatchRows && bytes < kBatchBytes; ++rows) {
      ended_ = !statement_.fetch();
      if (ended_) {
        break;
      }
      for (std::size_t index = 0; index < columns.size(); ++index) {
        columns[index].resize(rows + 1);
        if (const std::optional<std::string_view> text = whole_value(index)) {
          set(slots_[index], *text, columns[index], rows);
          bytes += text->size();
        } else {
          columns[index].set_null(rows);
        }
      }
    }
    return rows;
  }

  std::optional<std::string_view> whole_value(std::size_t index) {
    const SQLSMALLINT form = slots_[index].form();
    const std::size_t ending = form == SQL_C_CHAR ? 1 : 0;  // Each part of a text ends in a NUL.
    for (std::size_t taken = 0;; value_.resize(value_.size() * 2)) {
      SQLLEN left = 0;
      const std::size_t room = value_.size() - taken;
      const SQLRETURN outcome = odbc().SQLGetData(statement_.get(), static_cast<SQLUSMALLINT>(index + 1),
                                                  form, &value_[taken], static_cast<SQLLEN>(room), &left);
      statement_.require(outcome);
      if (left == SQL_NULL_DATA) {
        return std::nullopt;
      }
      if (left != SQL_NO_TOTAL && static_cast<std::size_t>(left) <= room - ending) {
        return std::string_view(value_).substr(0, taken + static_cast<std::size_t>(left));
      }
      taken += room - ending;
    }
  }

  void set(const Slot& slot, std::string_view text, Column& column, std::size_t row) {
    const bool decoded = slot.hex && from_hex(text, bytes_);
    if (decoded != slot.hex || !set_from_text(decoded ? bytes_ : text, column, row)) {
      throw login_.failure(misfit(slot.output, decoded ? bytes_ : text));
    }
  }

  const Login& login_;
  std::vector<Slot> slots_;
  std::vector<SQLUSMALLINT> statuses_;
  std::size_t block_rows_ = 0;
  SQLULEN fetched_ = 0;
  bool ended_ = false;
  std::string value_ = std::string(1024, '\0');
  std::string bytes_;
  Statement statement_;  ///< Last, so that it lets go of the buffers before they end.
};

class OdbcConnection final : public Connection {
 public:
  explicit OdbcConnection(Login login) : login_(std::move(login)) {
    std::string text;
    for (const auto& [key, value] : login_.settings) {
      text += fmt::format("{}={};", key, value);
    }
    odbc().SQLSetConnectAttr(handle_.get(), SQL_ATTR_LOGIN_TIMEOUT, number(login_.timeout_seconds), 0);
    handle_.require(odbc().SQLDriverConnect(handle_.get(), nullptr, chars(text), SQL_NTS, nullptr, 0, nullptr,
                                            SQL_DRIVER_NOPROMPT),
                    login_);
  }
  OdbcConnection(const OdbcConnection&) = delete;
  OdbcConnection& operator=(const OdbcConnection&) = delete;

  ~OdbcConnection() override {
    odbc().SQLEndTran(SQL_HANDLE_DBC, handle_.get(), SQL_ROLLBACK);
    odbc().SQLDisconnect(handle_.get());
  }

  void stop_autocommit() {
    handle_.require(
        odbc().SQLSetConnectAttr(handle_.get(), SQL_ATTR_AUTOCOMMIT, number(SQL_AUTOCOMMIT_OFF), 0), login_);
  }

  std::string product() const {
    std::array<char, 256> name{};
    handle_.require(odbc().SQLGetInfo(handle_.get(), SQL_DBMS_NAME, name.data(), name.size() - 1, nullptr),
                    login_);
    return name.data();
  }

  void execute(const std::string& statement, Control& control) override {
    Statement(handle_, login_, statement, control).execute();
  }

  std::unique_ptr<sql::FeedReader> open(const Select& select, Control& control) override {
    return std::make_unique<OdbcReader>(handle_, login_, select, control);
  }

 private:
  Login login_;
  Handle environment_{SQL_HANDLE_ENV, nullptr};
  Handle handle_{SQL_HANDLE_DBC, environment_.get()};
};

}  // namespace

std::unique_ptr<Connection> connect_with_odbc(Login login) {
  const bool autocommit = login.autocommit;
  auto connection = std::make_unique<OdbcConnection>(std::move(login));
  if (!autocommit) {
    connection->stop_autocommit();
  }
  return connection;
}

std::string odbc_product(Login login) { return OdbcConnection(std::move(login)).product(); }

std::vector<std::string> installed_odbc_drivers() {
  const Handle environment(SQL_HANDLE_ENV, nullptr);
  std::vector<std::string> names;
  std::string name(SQL_MAX_MESSAGE_LENGTH, '\0');
  while (SQL_SUCCEEDED(odbc().SQLDrivers(environment.get(), SQL_FETCH_NEXT, chars(name),
                                         SQL_MAX_MESSAGE_LENGTH, nullptr, nullptr, 0, nullptr))) {
    names.push_back(name.substr(0, name.find('\0')));
  }
  return names;
}

}  // namespace cubit::source::databases
