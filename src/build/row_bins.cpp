#include "build/row_bins.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <numeric>

#include "base/codec/values.hpp"
#include "base/file_system.hpp"
#include "base/text.hpp"

namespace cubit::build {
namespace {

/// Where a block of one bin's rows lies. For each column it has a sized part: the NULL flags, if it has any,
/// and the packed values.
struct BinBlock {
  std::uint64_t offset;
  std::uint64_t bytes;
  std::size_t rows;
  std::size_t bin;
};

/// The feed's last column, which is not stored.
constexpr const char* kBinColumn = "cubit bin";

std::uint64_t rows_of(std::span<const BinBlock> blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&BinBlock::rows));
}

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
      if (wanted_[index] < parts_.size()) {
        unpack_column(ByteReader(parts_[wanted_[index]]), block.rows, columns[index]);
      } else {
        columns[index].resize(block.rows);
        std::ranges::fill(columns[index].values<std::int64_t>(), block.bin);
      }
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

/// Once it is filled it is a feed, whose argument is the first of some bins and their count.
class RowBins::Store final : public sql::Feed {
 public:
  Store(std::vector<ColumnDefinition> columns, std::string path, Control& control)
      : columns_(std::move(columns)),
        path_(std::move(path)),
        control_(control),
        file_(local_file_system().create(path_)) {
    columns_.push_back({kBinColumn, "BIGINT"});
  }
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  ~Store() override {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  std::unique_ptr<sql::ScanConsumer> make_packer(std::size_t bin) {
    return std::make_unique<Packer>(*this, bin);
  }

  void finish() {
    // Unpacking reads past a block's end.
    file_->write_at(end_, Buffer<std::byte>(kBufferPadding, std::byte{0}));
    file_.reset();
    mapped_ = local_file_system().map(path_);
    std::ranges::stable_sort(blocks_, {}, &BinBlock::bin);
  }

  std::span<const BinBlock> blocks_of(std::size_t first, std::size_t count) const {
    return {std::ranges::lower_bound(blocks_, first, {}, &BinBlock::bin),
            std::ranges::lower_bound(blocks_, first + count, {}, &BinBlock::bin)};
  }

  std::vector<ColumnDefinition> columns(const std::string& /*argument*/) const override { return columns_; }

  std::uint64_t expected_rows(const std::string& argument) const override {
    return rows_of(blocks_of(argument));
  }

  std::vector<sql::FeedPiece> pieces(const sql::FeedRequest& request, sql::FeedRun& /*run*/) const override {
    constexpr std::size_t kBlocksToAPiece = 128;
    const std::span<const BinBlock> blocks = blocks_of(request.argument);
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
  /// Writes each batch of one bin as a block.
  class Packer final : public sql::ScanConsumer {
   public:
    Packer(Store& store, std::size_t bin) : store_(store), bin_(bin) {}

    void consume(std::span<const sql::ScanColumn> columns, std::size_t rows) override {
      ByteWriter block;
      for (ByteWriter part; const sql::ScanColumn& column : columns) {
        Column values(column.values->type());
        if (column.indexes != nullptr) {
          values.append_views(*column.values, Rows::list({column.indexes, rows}));
        }
        part.clear();
        pack_column(column.indexes != nullptr ? values : *column.values, part);
        block.sized(part.bytes());
      }
      const std::uint64_t offset = store_.end_.fetch_add(block.size());
      store_.file_->write_at(offset, block.bytes());
      store_.control_.advance(rows);
      const std::lock_guard lock(store_.mutex_);
      store_.blocks_.push_back({offset, block.size(), rows, bin_});
    }

    void finish() override {}

   private:
    Store& store_;
    std::size_t bin_;
  };

  std::span<const BinBlock> blocks_of(const std::string& argument) const {
    std::size_t digits = 0;
    const std::size_t first = std::stoul(argument, &digits);
    return blocks_of(first, std::stoul(argument.substr(digits)));
  }

  std::vector<ColumnDefinition> columns_;
  std::string path_;
  Control& control_;
  std::unique_ptr<WritableFile> file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::mutex mutex_;              ///< Guards `blocks_` while it is filled.
  std::vector<BinBlock> blocks_;  ///< Afterwards in order of bin.
  std::shared_ptr<const MappedFile> mapped_;
};

RowBins::RowBins(sql::Database& database, const std::string& select,
                 const std::vector<ColumnDefinition>& columns, const BinBounds& bounds,
                 const std::string& path, Control& control)
    : store_(std::make_shared<Store>(columns, path, control)), feed_(store_) {
  BinSorter sorter(bounds, std::bind_front(&Store::make_packer, store_));
  database.scan(select, sorter, control);
  store_->finish();
}

Facts RowBins::facts_of(std::size_t first, std::size_t count) const {
  BinBounds bounds(count);
  std::iota(bounds.begin(), bounds.end(), first + 1);
  return {feed_.select(fmt::format("{} {}", first, count)), rows_of(store_->blocks_of(first, count)),
          quote_name(kBinColumn), std::move(bounds)};
}

}  // namespace cubit::build
