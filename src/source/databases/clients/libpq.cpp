#include <poll.h>

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <future>
#include <thread>

#include "base/powers_of_ten.hpp"
#include "base/remote/libpq.hpp"
#include "base/text.hpp"
#include "source/databases/clients/values.hpp"

namespace cubit::source::databases {
namespace {

template <class Integer>
Integer big_endian(const char* bytes) {
  return boost::endian::endian_load<Integer, sizeof(Integer), boost::endian::order::big>(
      reinterpret_cast<const unsigned char*>(bytes));
}

/// The type that an output is cast to, so that its bytes are known.
enum class Wire : std::uint8_t {
  kBool,
  kInt4,
  kInt8,
  kNumeric,
  kFloat8,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kUuid,
  kBytea,
  kText
};
constexpr std::array kWireNames = {"bool", "int4",      "int8",        "numeric", "float8", "date",
                                   "time", "timestamp", "timestamptz", "uuid",    "bytea",  "text"};

Wire wire_of(const Output& output) {
  if (output.declared && output.type.id != TypeId::kBlob) {
    return Wire::kText;
  }
  static const std::map<std::string_view, Wire> kByKind = {
      {"boolean", Wire::kBool},    {"integer", Wire::kInt4},        {"bigint", Wire::kInt8},
      {"decimal", Wire::kNumeric}, {"double", Wire::kFloat8},       {"date", Wire::kDate},
      {"time", Wire::kTime},       {"timestamp", Wire::kTimestamp}, {"timestamptz", Wire::kTimestampTz},
      {"uuid", Wire::kUuid},       {"blob", Wire::kBytea}};
  const auto found = kByKind.find(kind_of(output.type));
  return found == kByKind.end() ? Wire::kText : found->second;
}

/// A NUMERIC is a count of digits in base 10,000, the weight of the first, a sign, a scale and the digits.
class Numeric {
 public:
  explicit Numeric(std::string_view bytes) : bytes_(bytes) {}

  /// Nothing if it is NaN or infinite, or has digits that the type lacks.
  std::optional<Int128> unscaled(Type type) const {
    const int precision = type.id == TypeId::kDecimal ? type.precision : 38;
    Int128 value = 0;
    for (int index = 0; index < word(0); ++index) {
      const int digit = word(4 + index);
      const int exponent = (4 * (word(1) - index)) + type.scale;
      if (digit == 0) {
        continue;
      }
      if (exponent <= -4 || exponent >= precision ||
          digit >= kPowersOfTen<Int128>[std::min(precision - exponent, 4)]) {
        return std::nullopt;
      }
      if (exponent >= 0) {
        value += digit * kPowersOfTen<Int128>[exponent];
      } else if (const auto unit = static_cast<int>(kPowersOfTen<Int128>[-exponent]); digit % unit == 0) {
        value += digit / unit;
      } else {
        return std::nullopt;
      }
    }
    return is_finite() ? std::optional(word(2) == 0 ? value : -value) : std::nullopt;
  }

  /// For a message.
  std::string text() const {
    std::string digits;
    for (int index = 0; index < word(0); ++index) {
      digits += fmt::format("{:04}", word(4 + index));
    }
    return is_finite() ? fmt::format("{}0.{}e{}", word(2) == 0 ? "" : "-", digits, 4 * (word(1) + 1))
                       : "NaN or Infinity";
  }

 private:
  int word(int index) const { return big_endian<std::int16_t>(&bytes_[2 * static_cast<std::size_t>(index)]); }
  bool is_finite() const { return word(2) >= 0; }

  std::string_view bytes_;
};

/// PostgreSQL counts from 2000, and its infinities are the least and the greatest number.
template <class Integer>
bool set_since_1970(std::string_view bytes, std::int64_t units_a_day, Column& column, std::size_t row) {
  constexpr std::int64_t kDaysUntil2000 = 10'957;
  const auto since_2000 = big_endian<Integer>(bytes.data());
  std::int64_t& value = column.values<std::int64_t>()[row];
  if (since_2000 == std::numeric_limits<Integer>::max() ||
      since_2000 == std::numeric_limits<Integer>::min()) {
    value = since_2000 > 0 ? infinity_of(column.type()) : -infinity_of(column.type());
    return true;
  }
  return !__builtin_add_overflow(since_2000, kDaysUntil2000 * units_a_day, &value);
}

bool set_numeric(std::string_view bytes, Column& column, std::size_t row) {
  const std::optional<Int128> value = Numeric(bytes).unscaled(column.type());
  if (column.type().layout() == Layout::kInt128) {
    column.values<Int128>()[row] = value.value_or(0);
  } else {
    column.values<std::int64_t>()[row] = static_cast<std::int64_t>(value.value_or(0));
  }
  return value.has_value();
}

bool set_from_wire(Wire wire, std::string_view bytes, Column& column, std::size_t row) {
  switch (wire) {
    case Wire::kBool:
      column.values<std::int64_t>()[row] = bytes.front() == 0 ? 0 : 1;
      return true;
    case Wire::kInt4:
      column.values<std::int64_t>()[row] = big_endian<std::int32_t>(bytes.data());
      return true;
    case Wire::kInt8:
    case Wire::kTime:
      column.values<std::int64_t>()[row] = big_endian<std::int64_t>(bytes.data());
      return true;
    case Wire::kFloat8:
      column.values<double>()[row] = std::bit_cast<double>(big_endian<std::int64_t>(bytes.data()));
      return true;
    case Wire::kNumeric:
      return set_numeric(bytes, column, row);
    case Wire::kDate:
      return set_since_1970<std::int32_t>(bytes, 1, column, row);
    case Wire::kTimestamp:
    case Wire::kTimestampTz:
      return set_since_1970<std::int64_t>(bytes, kDay * 1000, column, row);
    case Wire::kUuid:
      column.values<Int128>()[row] = uuid_of(bytes);
      return true;
    default:
      return set_from_text(bytes, column, row);
  }
}

class PqConnection final : public Connection {
 public:
  explicit PqConnection(Login login);
  PqConnection(const PqConnection&) = delete;
  PqConnection& operator=(const PqConnection&) = delete;
  ~PqConnection() override;

  void execute(const std::string& statement, Control& control) override;
  std::unique_ptr<sql::FeedReader> open(const Select& select, Control& control) override;

  /// The next message of a COPY, valid until the next call; empty once the COPY has ended well.
  std::string_view next_message(Control& control);
  const Login& login() const { return login_; }

 private:
  [[noreturn]] void fail() const { throw login_.failure(pq_.PQerrorMessage(connection_.get())); }
  void wait_for_input(Control& control);
  void cancel() const noexcept;

  /// Takes results until the statement has ended, or has begun to copy.
  void take_results(Control& control);

  const Libpq& pq_ = libpq();
  Login login_;
  Libpq::Connection connection_{nullptr, pq_.PQfinish};
  std::unique_ptr<char, decltype(&PQfreemem)> message_{nullptr, pq_.PQfreemem};
  bool busy_ = false;
};

class CopyReader final : public sql::FeedReader {
 public:
  CopyReader(PqConnection& connection, std::vector<Output> outputs, Control& control)
      : connection_(connection), outputs_(std::move(outputs)), control_(control) {
    std::ranges::transform(outputs_, std::back_inserter(wires_), wire_of);
  }

  std::size_t read(std::vector<Column>& columns) override {
    constexpr std::size_t kBatchRows = 2048;
    constexpr std::size_t kBatchBytes = 4 << 20;
    for (Column& column : columns) {
      column.resize(kBatchRows);
    }
    std::size_t rows = 0;
    for (std::size_t bytes = 0; !ended_ && rows < kBatchRows && bytes < kBatchBytes;) {
      std::string_view message = connection_.next_message(control_);
      ended_ = message.empty();
      bytes += message.size();
      take(message, std::exchange(header_bytes_, 0));
      // Each message is a row, which starts with its number of fields; the last has -1.
      if (!ended_ && big_endian<std::int16_t>(take(message, 2).data()) >= 0) {
        set_row(message, columns, rows++);
      }
    }
    for (Column& column : columns) {
      column.resize(rows);
    }
    return rows;
  }

 private:
  std::string_view take(std::string_view& message, std::size_t bytes) const {
    if (bytes > message.size()) [[unlikely]] {
      throw connection_.login().failure("The server sent a row that is cut short.");
    }
    const std::string_view taken(message.data(), bytes);
    message.remove_prefix(bytes);
    return taken;
  }

  void set_row(std::string_view message, std::vector<Column>& columns, std::size_t row) const {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const auto length = big_endian<std::int32_t>(take(message, 4).data());
      if (length < 0) {
        columns[index].set_null(row);
        continue;
      }
      const std::string_view bytes = take(message, static_cast<std::size_t>(length));
      if (const Wire wire = wires_[index]; !set_from_wire(wire, bytes, columns[index], row)) [[unlikely]] {
        const std::string text = wire == Wire::kNumeric ? Numeric(bytes).text()
                                 : wire < Wire::kBytea  ? "a time after the year 294246"
                                                        : std::string(bytes);
        throw connection_.login().failure(misfit(outputs_[index], text));
      }
    }
  }

  PqConnection& connection_;
  std::vector<Output> outputs_;
  std::vector<Wire> wires_;
  Control& control_;
  std::size_t header_bytes_ = 19;  ///< A signature, flags, and the length of an extension that is empty.
  bool ended_ = false;
};

PqConnection::PqConnection(Login login) : login_(std::move(login)) {
  // A server that has vanished is given up after a minute, where the system would wait a quarter of an hour.
  Libpq::Settings settings = {{"connect_timeout", std::to_string(login_.timeout_seconds)},
                              {"keepalives_interval", "10"},
                              {"tcp_user_timeout", "60000"},
                              {"client_encoding", "UTF8"}};
  settings.insert(settings.end(), login_.settings.begin(), login_.settings.end());
  connection_ = pq_.connect(settings, /*expands_url=*/false);
  if (pq_.PQstatus(connection_.get()) != CONNECTION_OK) {
    fail();
  }
}

/// A server notices a closed connection only when it next writes, which may be hours of work later.
PqConnection::~PqConnection() {
  if (busy_) {
    cancel();
  }
}

/// PQcancel has no timeout, so it is left behind if the server has stalled.
void PqConnection::cancel() const noexcept try {
  constexpr std::chrono::seconds kPatience(2);
  const std::shared_ptr<PGcancel> request(pq_.PQgetCancel(connection_.get()), pq_.PQfreeCancel);
  std::packaged_task<void()> task([request, send = pq_.PQcancel] {
    std::array<char, 256> ignored{};
    send(request.get(), ignored.data(), ignored.size());
  });
  const std::future<void> sent = task.get_future();
  std::thread(std::move(task)).detach();
  sent.wait_for(kPatience);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the statement then runs to its end.
}

void PqConnection::wait_for_input(Control& control) {
  constexpr int kMillisecondsBetweenChecks = 20;
  pollfd socket{.fd = pq_.PQsocket(connection_.get()), .events = POLLIN};
  if (poll(&socket, 1, kMillisecondsBetweenChecks) <= 0) {
    control.check();
  }
  if (pq_.PQconsumeInput(connection_.get()) == 0) {
    fail();
  }
}

void PqConnection::take_results(Control& control) {
  while (true) {
    while (pq_.PQisBusy(connection_.get()) != 0) {
      wait_for_input(control);
    }
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(pq_.PQgetResult(connection_.get()),
                                                               pq_.PQclear);
    busy_ = result != nullptr;
    if (!busy_ || pq_.PQresultStatus(result.get()) == PGRES_COPY_OUT) {
      return;
    }
    if (const ExecStatusType status = pq_.PQresultStatus(result.get());
        status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
      busy_ = false;
      if (const char* message = pq_.PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY)) {
        throw login_.failure(message);
      }
      fail();
    }
  }
}

void PqConnection::execute(const std::string& statement, Control& control) {
  if (pq_.PQsendQuery(connection_.get(), statement.c_str()) == 0) {
    fail();
  }
  busy_ = true;
  take_results(control);
}

std::string_view PqConnection::next_message(Control& control) {
  char* bytes = nullptr;
  int length = 0;
  while ((length = pq_.PQgetCopyData(connection_.get(), &bytes, 1)) == 0) {
    wait_for_input(control);
  }
  message_.reset(bytes);
  if (length > 0) {
    return {bytes, static_cast<std::size_t>(length)};
  }
  if (length != -1) {
    fail();
  }
  take_results(control);
  return {};
}

std::unique_ptr<sql::FeedReader> PqConnection::open(const Select& select, Control& control) {
  std::vector<std::string> outputs;
  outputs.reserve(select.outputs.size());
  for (const Output& output : select.outputs) {
    outputs.push_back(
        fmt::format("CAST({} AS {})", output.sql, kWireNames.at(static_cast<std::size_t>(wire_of(output)))));
  }
  execute(fmt::format("COPY (SELECT {} FROM {}) TO STDOUT (FORMAT binary)", join(outputs, ", "), select.from),
          control);
  return std::make_unique<CopyReader>(*this, select.outputs, control);
}

}  // namespace

std::unique_ptr<Connection> connect_with_libpq(Login login) {
  auto connection = std::make_unique<PqConnection>(std::move(login));
  if (Control control; !connection->login().autocommit) {
    connection->execute("BEGIN", control);
  }
  return connection;
}

}  // namespace cubit::source::databases
