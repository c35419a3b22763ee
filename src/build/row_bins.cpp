#include "build/row_bins.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "base/codec/values.hpp"
#include "base/file_system.hpp"

namespace cubit::build {
namespace {

/// Where a block of one bin's rows lies. For each column it has a sized part: the NULL flags, if it has any,
/// and the packed values.
struct BinBlock {
  std::uint64_t offset;
  std::uint64_t bytes;
  std::size_t rows;
};

void pack_column(const Column& column, ByteWriter& out) {
  out.sized(std::as_bytes(std::span(column.nulls(), column.nulls() == nullptr ? 0 : column.size())));
  with_layout(column.type().layout(), [&]<class T>() { pack_values(column.values<T>(), Order::kAny, out); });
}

void unpack_column(ByteReader in, std::size_t rows, Column& column) {
  column.resize(rows);
  if (const std::span<const std::byte> nulls = in.sized(); !nulls.empty()) {
    std::ranges::copy(nulls, std::as_writable_bytes(column.mutable_nulls()).begin());
  }
  unpack_values(in, Order::kAny, column);
}

class BinReader final : public sql::FeedReader {
 public:
  BinReader(const MappedFile& file, std::span<const BinBlock> blocks, std::span<const std::size_t> wanted)
      : file_(file), blocks_(blocks), wanted_(wanted) {}

  std::size_t read(std::vector<Column>& columns) override {
    if (blocks_.empty()) {
      file_.release();
      return 0;
    }
    const BinBlock block = blocks_.front();
    blocks_ = blocks_.subspan(1);
    parts_.clear();
    for (ByteReader in(file_.bytes().subspan(block.offset, block.bytes)); !in.at_end();) {
      parts_.push_back(in.sized());
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
      unpack_column(ByteReader(parts_[wanted_[index]]), block.rows, columns[index]);
    }
    return block.rows;
  }

 private:
  const MappedFile& file_;
  std::span<const BinBlock> blocks_;
  std::span<const std::size_t> wanted_;
  std::vector<std::span<const std::byte>> parts_;
};

}  // namespace

/// A sink while it is filled, and a feed afterwards, whose argument is the number of a bin.
class RowBins::Store final : public sql::ScanSink, public sql::Feed {
 public:
  Store(std::vector<ColumnDefinition> columns, std::vector<Time> starts, std::string path, Control& control)
      : columns_(std::move(columns)),
        starts_(std::move(starts)),
        path_(std::move(path)),
        control_(control),
        file_(local_file_system().create(path_)),
        blocks_(starts_.size() + 1) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  ~Store() override {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  std::unique_ptr<sql::ScanConsumer> make_consumer() override { return std::make_unique<Sorter>(*this); }

  void finish() {
    // Unpacking reads past a block's end.
    file_->write_at(end_, Buffer<std::byte>(kBufferPadding, std::byte{0}));
    file_.reset();
    mapped_ = local_file_system().map(path_);
  }

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override { return columns_; }

  std::uint64_t expected_rows(const std::string& argument) const override {
    std::uint64_t rows = 0;
    for (const BinBlock& block : blocks_[std::stoul(argument)]) {
      rows += block.rows;
    }
    return rows;
  }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& /*run*/) const override {
    constexpr std::size_t kBlocksToAPiece = 128;
    const std::span<const BinBlock> blocks = blocks_[std::stoul(request.argument)];
    std::vector<sql::FeedPiece> all;
    for (std::size_t first = 0; first < blocks.size(); first += kBlocksToAPiece) {
      all.emplace_back(
          [this, &request, some = blocks.subspan(first, std::min(kBlocksToAPiece, blocks.size() - first))] {
            return std::make_unique<BinReader>(*mapped_, some, request.columns);
          });
    }
    return all;
  }

 private:
  /// Gathers a block for each bin. With many bins the blocks are smaller, which bounds its memory.
  class Sorter final : public sql::ScanConsumer {
   public:
    explicit Sorter(Store& store)
        : store_(store),
          block_rows_(std::clamp<std::size_t>(kPendingRows / store.blocks_.size(), 16, kBlockSize)),
          picked_(store.blocks_.size()),
          pending_(store.blocks_.size()) {}

    void consume(std::span<const sql::ScanColumn> columns, std::size_t rows) override {
      const sql::ScanColumn& times = columns.front();
      for (std::uint32_t row = 0; row < rows; ++row) {
        const std::size_t at = times.indexes == nullptr ? row : times.indexes[row];
        picked_[times.values->is_null(at) ? 0 : bin_of(times.values->values<Time>()[at])].push_back(row);
      }
      for (std::size_t bin = 0; bin < picked_.size(); ++bin) {
        add(bin, columns.subspan(1), picked_[bin]);
        picked_[bin].clear();
      }
      store_.control_.advance(rows);
    }

    void finish() override {
      for (std::size_t bin = 0; bin < pending_.size(); ++bin) {
        flush(bin);
      }
    }

   private:
    static constexpr std::size_t kPendingRows = 1 << 17;

    /// Without branches, as the times may be in no order.
    std::size_t bin_of(Time time) const {
      const Time* first = store_.starts_.data();
      std::size_t count = store_.starts_.size();
      for (; count > 1; count -= count / 2) {
        first += first[count / 2] <= time ? count / 2 : 0;
      }
      return static_cast<std::size_t>(first - store_.starts_.data()) + (count == 1 && *first <= time ? 1 : 0);
    }

    void add(std::size_t bin, std::span<const sql::ScanColumn> columns, std::span<const std::uint32_t> rows) {
      std::vector<Column>& pending = pending_[bin];
      while (!rows.empty()) {
        while (pending.size() < columns.size()) {
          pending.emplace_back(columns[pending.size()].values->type());
        }
        const auto some = rows.first(std::min(rows.size(), block_rows_ - pending.front().size()));
        for (std::size_t index = 0; index < columns.size(); ++index) {
          pending[index].append(*columns[index].values, entries_of(columns[index], some));
        }
        rows = rows.subspan(some.size());
        if (pending.front().size() == block_rows_) {
          flush(bin);
        }
      }
    }

    Rows entries_of(const sql::ScanColumn& column, std::span<const std::uint32_t> rows) {
      if (column.indexes == nullptr) {
        return Rows::list(rows);
      }
      entries_.resize(rows.size());
      gather(column.indexes, Rows::list(rows), entries_.data());
      return Rows::list(entries_);
    }

    void flush(std::size_t bin) {
      const std::size_t rows = pending_[bin].empty() ? 0 : pending_[bin].front().size();
      if (rows == 0) {
        return;
      }
      block_.clear();
      for (Column& column : pending_[bin]) {
        part_.clear();
        pack_column(column, part_);
        block_.sized(part_.bytes());
        column.clear();
      }
      const std::uint64_t offset = store_.end_.fetch_add(block_.size());
      store_.file_->write_at(offset, block_.bytes());
      const std::lock_guard lock(store_.mutex_);
      store_.blocks_[bin].push_back({offset, block_.size(), rows});
    }

    Store& store_;
    std::size_t block_rows_;
    std::vector<std::vector<std::uint32_t>> picked_;
    std::vector<std::vector<Column>> pending_;
    std::vector<std::uint32_t> entries_;
    ByteWriter part_;
    ByteWriter block_;
  };

  std::vector<ColumnDefinition> columns_;
  std::vector<Time> starts_;
  std::string path_;
  Control& control_;
  std::unique_ptr<WritableFile> file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::mutex mutex_;  ///< Guards `blocks_` while it is filled.
  std::vector<std::vector<BinBlock>> blocks_;
  std::shared_ptr<const MappedFile> mapped_;
};

RowBins::RowBins(sql::Database& database, const std::string& select,
                 const std::vector<ColumnDefinition>& columns, const std::vector<Time>& starts,
                 const std::string& path, Control& control)
    : store_(std::make_shared<Store>(columns, starts, path, control)), feed_(store_) {
  database.scan(select, *store_, control);
  store_->finish();
}

Facts RowBins::facts_of(std::size_t bin) const {
  const std::string argument = std::to_string(bin);
  return {feed_.select(argument), store_->expected_rows(argument)};
}

}  // namespace cubit::build
