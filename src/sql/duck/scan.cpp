#include "sql/scan.hpp"
#include "base/workers.hpp"

#include <array>
#include <bit>
#include <exception>
#include <mutex>

#include "sql/duck/receiver.hpp"
#include "sql/duck/session.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

static_assert(kScanBatchRows == STANDARD_VECTOR_SIZE);

constexpr std::array<std::uint32_t, kScanBatchRows> kAllFirstEntry = {};

/// Turns the successive vectors of one column, on one thread, into ScanColumns.
class ColumnFeed {
 public:
  explicit ColumnFeed(Type type) : flat_(type), dictionary_(type) {}

  ScanColumn next(duckdb::ClientContext& context, duckdb::Vector& vector, std::size_t rows) {
    if (vector.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
      return next_constant(context, vector);
    }
    if (has_lasting_dictionary(vector)) {
      return next_dictionary(context, vector);
    }
    view_vector(context, vector, rows, flat_);
    return {.values = &flat_};
  }

 private:
  /// A dictionary with no id is only a selection from this batch's values.
  static bool has_lasting_dictionary(const duckdb::Vector& vector) {
    return vector.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR &&
           !duckdb::DictionaryVector::DictionaryId(vector).empty() &&
           duckdb::DictionaryVector::DictionarySize(vector).IsValid() &&
           duckdb::DictionaryVector::SelVector(vector).IsSet();
  }

  ScanColumn next_dictionary(duckdb::ClientContext& context, duckdb::Vector& vector) {
    const std::string& id = duckdb::DictionaryVector::DictionaryId(vector);
    const bool changed = id != dictionary_id_;
    if (changed) {
      dictionary_id_ = id;
      dictionary_.clear();
      append_vector(context, duckdb::DictionaryVector::Child(vector),
                    duckdb::DictionaryVector::DictionarySize(vector).GetIndex(), dictionary_);
    }
    return {&dictionary_, duckdb::DictionaryVector::SelVector(vector).data(), changed};
  }

  ScanColumn next_constant(duckdb::ClientContext& context, duckdb::Vector& vector) {
    view_vector(context, vector, 1, flat_);
    const bool changed = dictionary_.size() != 1 || !same_first_value(dictionary_, flat_);
    if (changed) {
      dictionary_id_.clear();
      dictionary_.clear();
      dictionary_.append(flat_, Rows::range(0, 1));
    }
    return {&dictionary_, kAllFirstEntry.data(), changed};
  }

  static bool same_first_value(const Column& left, const Column& right) {
    return left.is_null(0) == right.is_null(0) && with_layout(left.type().layout(), [&]<class T>() {
             if constexpr (std::is_same_v<T, double>) {
               return std::bit_cast<std::uint64_t>(left.values<T>()[0]) ==
                      std::bit_cast<std::uint64_t>(right.values<T>()[0]);
             } else {
               return left.values<T>()[0] == right.values<T>()[0];
             }
           });
  }

  Column flat_;
  Column dictionary_;
  std::string dictionary_id_;
};

/// What the threads of one scan share. It keeps a consumer's exception, which DuckDB would reduce to text.
class Scan {
 public:
  explicit Scan(ScanSink& sink) : sink_(sink) {}

  ScanSink& sink() { return sink_; }

  template <class Action>
  void keeping_failure(Action&& action) {
    try {
      if (workers_ == nullptr) {
        action();
      } else {
        workers_->join(action);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) {
        failure_ = std::current_exception();
      }
      throw duckdb::ExecutorException("A consumer of the scan failed.");
    }
  }

  void rethrow_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  ScanSink& sink_;
  Workers* workers_ = Workers::current();  ///< What consumers fork stays with those who began the scan.
  std::mutex mutex_;
  std::exception_ptr failure_;
};

class ScanThread final : public Receiver {
 public:
  explicit ScanThread(Scan& scan) : scan_(scan) {}

  void take(duckdb::ClientContext& context, duckdb::DataChunk& batch, Place /*place*/) override {
    while (feeds_.size() < batch.ColumnCount()) {
      feeds_.emplace_back(type_of(batch.data[feeds_.size()].GetType()));
    }
    columns_.resize(feeds_.size());
    for (std::size_t index = 0; index < feeds_.size(); ++index) {
      columns_[index] = feeds_[index].next(context, batch.data[index], batch.size());
    }
    scan_.keeping_failure([&] {
      if (!consumer_) {
        consumer_ = scan_.sink().make_consumer();
      }
      consumer_->consume(columns_, batch.size());
    });
  }

  void finish(Place /*place*/) override {
    if (const auto consumer = std::move(consumer_)) {
      scan_.keeping_failure([&] { consumer->finish(); });
    }
  }

 private:
  Scan& scan_;
  std::unique_ptr<ScanConsumer> consumer_;  ///< Made for the first batch.
  std::vector<ColumnFeed> feeds_;
  std::vector<ScanColumn> columns_;
};

}  // namespace

void Database::scan(const std::string& select, ScanSink& sink, Control& control) {
  Scan scan(sink);
  Session session(*this);
  BoundSelect bound = session.bind_trusted(select);
  try {
    session.run(
        send_rows(std::move(bound.plan), RowOrder::kAny, [&] { return std::make_unique<ScanThread>(scan); }),
        control);
  } catch (const UserError&) {
    scan.rethrow_failure();
    throw;
  }
}

}  // namespace cubit::sql
