// The table function cubit_text, which sql/files.hpp describes.

#include <duckdb/main/extension/extension_loader.hpp>

#include "model/text/column_values.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/files/folders.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/nodes.hpp"
#include "sql/duck/session.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/files.hpp"
#include "sql/text/text_file.hpp"

namespace cubit::sql {
namespace {

/// DuckDB's file system counts what is read, and reaches S3.
class FileBytes final : public ByteStream {
 public:
  FileBytes(duckdb::FileSystem& files, const std::string& path)
      : file_(files.OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ)) {}

 private:
  std::size_t read_some(std::span<char> bytes) override {
    return static_cast<std::size_t>(file_->Read(bytes.data(), bytes.size()));
  }

  duckdb::unique_ptr<duckdb::FileHandle> file_;
};

/// Its columns are the reading's fields, then those of the folders, and then the path.
struct BoundText final : duckdb::TableFunctionData {
  TextReading reading;
  std::vector<std::string> paths;
  std::vector<std::uint64_t> sizes;
  FolderColumns folders;
  std::vector<std::string> folder_names;
  std::vector<std::size_t> files;  ///< Those that the filters leave.
};

/// Hands out the files in order. Threads share a file, but for one that only one thread can read at full
/// speed while there is other work: a small one, or a compressed one.
class TextScan final : public duckdb::GlobalTableFunctionState {
 public:
  struct Turn {
    std::shared_ptr<TextFile> file;  ///< Null after the last.
    std::size_t position = 0;
  };

  TextScan(duckdb::ClientContext& context, const BoundText& bound)
      : file_system_(duckdb::FileSystem::GetFileSystem(context)), bound_(bound) {
    for (const std::size_t file : bound.files) {
      bytes_left_ += bound.sizes[file];
    }
    threads_ = bound.files.size() + bytes_left_ * (bound.reading.compressed ? 4 : 1) / TextFile::kBlockBytes;
  }

  duckdb::idx_t MaxThreads() const override { return std::max<std::size_t>(threads_, 1); }

  /// For a thread that has come to the end of `done`.
  Turn next(const TextFile* done) {
    const std::lock_guard lock(mutex_);
    if (shared_.file && shared_.file.get() != done) {
      return shared_;
    }
    shared_ = {};
    if (begun_ == bound_.files.size()) {
      return {};
    }
    const std::size_t position = bound_.files[begun_++];
    const std::string& path = bound_.paths[position];
    const Turn turn{std::make_shared<TextFile>(path, bound_.reading,
                                               [this, &path] {
                                                 return text_of(
                                                     std::make_unique<FileBytes>(file_system_, path), path,
                                                     bound_.reading.encoding);
                                               }),
                    position};
    const std::uint64_t size = bound_.sizes[position];
    bytes_left_ -= size;
    if (bound_.reading.compressed ? bytes_left_ < size / 2 : size > TextFile::kBlockBytes) {
      shared_ = turn;
    }
    return turn;
  }

 private:
  duckdb::FileSystem& file_system_;
  const BoundText& bound_;
  std::size_t threads_ = 0;
  std::mutex mutex_;  ///< Guards all below.
  std::size_t begun_ = 0;
  std::uint64_t bytes_left_ = 0;
  Turn shared_;
};

/// As the constructor, but with no call and no branch on the length. 12 bytes of `text` must be readable.
duckdb::string_t string_in_block(std::string_view text) {
  static_assert(sizeof(duckdb::string_t) == 16 && duckdb::string_t::INLINE_LENGTH == 12);
  static constexpr auto kMasks = [] {
    std::array<std::array<std::uint64_t, 2>, 14> masks{};
    for (std::size_t size = 1; size < masks.size(); ++size) {
      const UInt128 mask = ((UInt128{1} << 8 * (size > 12 ? 4 : size)) - 1) << 32;
      masks[size] = {static_cast<std::uint64_t>(mask), static_cast<std::uint64_t>(mask >> 64)};
    }
    return masks;
  }();
  const auto& mask = kMasks[std::min<std::size_t>(text.size(), 13)];
  const std::uint64_t is_long = text.size() > 12 ? ~std::uint64_t{0} : 0;
  const auto* bytes = reinterpret_cast<duckdb::const_data_ptr_t>(text.data());
  return std::bit_cast<duckdb::string_t>(std::array{
      text.size() | ((std::uint64_t{duckdb::Load<std::uint32_t>(bytes)} << 32) & mask[0]),
      (duckdb::Load<std::uint64_t>(bytes + 4) & mask[1]) | (std::bit_cast<std::uint64_t>(bytes) & is_long)});
}

void fill_strings(std::span<const std::string_view> texts, duckdb::Vector& vector) {
  auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(vector);
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(vector);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (texts[row].data() == nullptr) {
      validity.SetInvalid(row);
    } else {
      strings[row] = string_in_block(texts[row]);
    }
  }
}

class TextThread final : public duckdb::LocalTableFunctionState {
 public:
  TextThread(const BoundText& bound, std::span<const duckdb::column_t> columns)
      : bound_(bound), columns_(columns.begin(), columns.end()) {
    std::vector<std::size_t> wanted;
    for (const duckdb::column_t column : columns) {
      if (column < bound.reading.fields.size()) {
        wanted.push_back(column);
        values_.emplace_back(bound.reading.fields[column].type);
      }
    }
    splitter_ = make_splitter(bound.reading, wanted);
  }

  /// Greater for later rows.
  duckdb::idx_t batch() const { return batch_; }

  void read(duckdb::ClientContext& context, TextScan& scan, duckdb::DataChunk& output) {
    std::size_t rows = turn_.file ? turn_.file->split(block_, *splitter_) : 0;
    while (rows == 0 && start_block(scan)) {
      if (context.interrupted) {
        throw duckdb::InterruptException();
      }
      rows = turn_.file->split(block_, *splitter_);
    }
    for (std::size_t index = 0, wanted = 0; index < columns_.size() && rows > 0; ++index) {
      const std::size_t column = columns_[index];
      if (column < bound_.reading.fields.size()) {
        fill(context, bound_.reading.fields[column], wanted++, rows, output.data[index]);
      } else if (column != duckdb::COLUMN_IDENTIFIER_EMPTY) {
        output.data[index].Reference(of_file(column - bound_.reading.fields.size()));
      }
    }
    output.SetCardinality(rows);
  }

 private:
  bool start_block(TextScan& scan) {
    // Together they must stay below DuckDB's limit of 10^13.
    const std::size_t blocks_a_file = (std::size_t{1} << 43) / bound_.paths.size();
    do {
      if (const auto block = turn_.file ? turn_.file->start_next(block_, *splitter_) : std::nullopt) {
        batch_ = turn_.position * blocks_a_file + std::min(*block, blocks_a_file - 1);
        return true;
      }
      turn_ = scan.next(turn_.file.get());
    } while (turn_.file);
    return false;
  }

  duckdb::Value of_file(std::size_t index) const {
    return index < bound_.folder_names.size()
               ? bound_.folders.value(bound_.folder_names[index], turn_.position)
               : duckdb::Value(bound_.paths[turn_.position]);
  }

  void fill(duckdb::ClientContext& context, const TextField& field, std::size_t wanted, std::size_t rows,
            duckdb::Vector& vector) {
    const std::span<const std::string_view> texts(splitter_->texts(wanted), rows);
    if (field.type.id == TypeId::kVarchar) {
      fill_strings(texts, vector);
      return;
    }
    if (const std::optional<std::size_t> row = parse_values(texts, field.spelling, values_[wanted])) {
      throw duckdb::IOException(
          describe_misfit(bound_.paths[turn_.position], field.name, texts[*row], field.type, field.spelling));
    }
    fill_vector(context, values_[wanted], Rows::range(0, rows), vector);
  }

  const BoundText& bound_;
  std::vector<duckdb::column_t> columns_;
  std::vector<Column> values_;
  std::unique_ptr<Splitter> splitter_;
  TextScan::Turn turn_;
  TextBlock block_;
  duckdb::idx_t batch_ = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_text(duckdb::ClientContext& /*context*/,
                                                   duckdb::TableFunctionBindInput& input,
                                                   duckdb::vector<duckdb::LogicalType>& types,
                                                   duckdb::vector<std::string>& names) {
  auto bound = duckdb::make_uniq<BoundText>();
  const duckdb::named_parameter_map_t& named = input.named_parameters;
  bound->reading = TextReading::decode(duckdb::StringValue::Get(named.at("reading")));
  for (const duckdb::Value& path : duckdb::ListValue::GetChildren(input.inputs[0])) {
    bound->files.push_back(bound->paths.size());
    bound->paths.push_back(duckdb::StringValue::Get(path));
  }
  for (const duckdb::Value& size : duckdb::ListValue::GetChildren(named.at("bytes"))) {
    bound->sizes.push_back(size.GetValue<std::uint64_t>());
  }
  for (const TextField& field : bound->reading.fields) {
    names.push_back(fmt::format("__field{}", names.size()));
    types.push_back(logical_type_of(field.type));
  }
  bound->folders = named.contains("folders") ? FolderColumns(named.at("folders")) : FolderColumns();
  for (const auto& [name, values] : bound->folders.lists()) {
    names.push_back(bound->folder_names.emplace_back(name));
    types.push_back(duckdb::ListType::GetChildType(values.type()));
  }
  names.push_back(named.at("filename").ToString());
  types.emplace_back(duckdb::LogicalType::VARCHAR);
  return bound;
}

void skip_files(duckdb::ClientContext& context, duckdb::LogicalGet& scan, duckdb::FunctionData* data,
                duckdb::vector<ExpressionPtr>& filters) {
  auto& bound = data->Cast<BoundText>();
  if (!bound.folder_names.empty() && !filters.empty()) {
    duckdb::MultiFilePushdownInfo info(scan);
    bound.files = bound.folders.passing(context, bound.files, info, filters);
  }
}

/// Near enough to choose which side of a join to hash.
duckdb::unique_ptr<duckdb::NodeStatistics> guess_rows(duckdb::ClientContext& /*context*/,
                                                      const duckdb::FunctionData* data) {
  const auto& bound = data->Cast<BoundText>();
  std::uint64_t bytes = 0;
  for (const std::size_t file : bound.files) {
    bytes += bound.sizes[file] * (bound.reading.compressed ? 5 : 1);
  }
  const std::size_t field_bytes = bound.reading.csv ? 8 : 20;
  return duckdb::make_uniq<duckdb::NodeStatistics>(bytes / (1 + field_bytes * bound.reading.fields.size()) +
                                                   1);
}

}  // namespace

void register_text_scan(duckdb::DatabaseInstance& instance) {
  using duckdb::LogicalType;
  duckdb::TableFunction function(
      "cubit_text", {LogicalType::LIST(LogicalType::VARCHAR)},
      [](duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
        input.local_state->Cast<TextThread>().read(context, input.global_state->Cast<TextScan>(), output);
      },
      bind_text);
  function.named_parameters = {{"reading", LogicalType::VARCHAR},
                               {"bytes", LogicalType::LIST(LogicalType::UBIGINT)},
                               {"folders", LogicalType::ANY},
                               {"filename", LogicalType::VARCHAR}};
  function.init_global = [](duckdb::ClientContext& context, duckdb::TableFunctionInitInput& input) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, TextScan>(
        context, input.bind_data->Cast<BoundText>());
  };
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, TextThread>(
        input.bind_data->Cast<BoundText>(), input.column_ids);
  };
  function.get_partition_data = [](duckdb::ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<TextThread>().batch());
  };
  function.projection_pushdown = true;
  function.get_virtual_columns = column_for_counting;
  function.pushdown_complex_filter = skip_files;
  function.cardinality = guess_rows;
  duckdb::ExtensionLoader(instance, "cubit").RegisterFunction(std::move(function));
}

FileStart read_start(Database& database, const std::string& path, std::size_t size,
                     const std::string& encoding) {
  return converting_errors(
      [&] {
        const std::unique_ptr<ByteStream> stream = text_of(
            std::make_unique<FileBytes>(database.impl().instance.GetFileSystem(), path), path, encoding);
        FileStart start{std::string(size, '\0'), stream->is_compressed()};
        start.text.resize(stream->read(start.text));
        return start;
      },
      [&](const duckdb::ErrorData& error) {
        return UserError(ErrorCode::kBadSource, "Cannot read {}: {}", path, message_of(error));
      });
}

}  // namespace cubit::sql
