#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/text.hpp"
#include "sql/duck/files/folders.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

using duckdb::LogicalType;
using duckdb::MultiFileColumnDefinition;
using FileListPtr = duckdb::unique_ptr<duckdb::MultiFileList>;

const MultiFileColumnDefinition* find_column(const duckdb::BaseFileReader& file, const std::string& name) {
  const auto found =
      std::ranges::find_if(file.columns, [&](const auto& column) { return same_name(column.name, name); });
  return found == file.columns.end() ? nullptr : &*found;
}

/// Whether the file's values of `column` are the same once cast to `stored`, going by its statistics if need
/// be.
bool reads_exactly(duckdb::ClientContext& context, duckdb::BaseFileReader& file,
                   const MultiFileColumnDefinition& column, const LogicalType& stored) {
  if (casts_exactly(column.type, stored) ||
      (stored.id() == duckdb::LogicalTypeId::VARCHAR && column.type != LogicalType::BLOB)) {
    return true;
  }
  const auto statistics = file.GetStatistics(context, column.name);
  if (statistics && !statistics->CanHaveNoNull()) {
    return true;
  }
  if (!column.type.IsIntegral() || stored != LogicalType::DOUBLE) {
    return false;
  }
  constexpr double kLeastInexact = 0x1p53;
  return duckdb::GetTypeIdSize(column.type.InternalType()) <= sizeof(std::int32_t) ||
         (statistics && duckdb::NumericStats::HasMinMax(*statistics) &&
          duckdb::NumericStats::Min(*statistics).GetValue<double>() > -kLeastInexact &&
          duckdb::NumericStats::Max(*statistics).GetValue<double>() < kLeastInexact);
}

/// Steers DuckDB's Parquet reader over a list of files, as sql/files.hpp describes.
class ListedFiles final : public duckdb::MultiFileReader {
 public:
  duckdb::unique_ptr<MultiFileReader> Copy() const override { return duckdb::make_uniq<ListedFiles>(*this); }

  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext& /*context*/,
                                                           const duckdb::vector<std::string>& paths,
                                                           const duckdb::FileGlobInput& /*glob*/) override {
    for (const std::string& path : paths) {
      positions_.emplace(path, positions_.size());
    }
    return duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(
        duckdb::vector<duckdb::OpenFileInfo>(paths.begin(), paths.end()));
  }

  bool ParseOption(const std::string& key, const duckdb::Value& value, duckdb::MultiFileOptions& options,
                   duckdb::ClientContext& context) override {
    if (key == "stored") {
      stored_ = duckdb::StructType::GetChildTypes(value.type());
    } else if (key == "nullable") {
      for (const duckdb::Value& name : duckdb::ListValue::GetChildren(value)) {
        nullable_.insert(name.ToString());
      }
    } else if (key == "folders") {
      folders_ = FolderColumns(value);
    } else {
      return MultiFileReader::ParseOption(key, value, options, context);
    }
    return true;
  }

  bool Bind(duckdb::MultiFileOptions& options, duckdb::MultiFileList& /*files*/,
            duckdb::vector<LogicalType>& /*types*/, duckdb::vector<std::string>& /*names*/,
            duckdb::MultiFileReaderBindData& /*bound*/) override {
    options.auto_detect_hive_partitioning = false;
    return false;
  }

  void BindOptions(duckdb::MultiFileOptions& options, duckdb::MultiFileList& files,
                   duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names,
                   duckdb::MultiFileReaderBindData& bound) override {
    if (stored_) {
      names.clear();
      types.clear();
      for (const auto& [name, type] : *stored_) {
        names.push_back(name);
        types.push_back(type);
      }
    }
    for (const auto& [name, values] : folders_.lists()) {
      bound.hive_partitioning_indexes.emplace_back(name, names.size());
      names.push_back(name);
      types.push_back(duckdb::ListType::GetChildType(values.type()));
    }
    MultiFileReader::BindOptions(options, files, types, names, bound);
  }

  FileListPtr ComplexFilterPushdown(duckdb::ClientContext& context, duckdb::MultiFileList& files,
                                    const duckdb::MultiFileOptions& /*options*/,
                                    duckdb::MultiFilePushdownInfo& info,
                                    duckdb::vector<ExpressionPtr>& filters) override {
    if (folders_.lists().empty() || filters.empty()) {
      return nullptr;
    }
    duckdb::vector<duckdb::OpenFileInfo> kept = files.GetAllFiles();
    std::vector<std::size_t> positions;
    for (const duckdb::OpenFileInfo& file : kept) {
      positions.push_back(positions_.at(file.path));
    }
    positions = folders_.passing(context, positions, info, filters);
    std::erase_if(kept, [&](const duckdb::OpenFileInfo& file) {
      return !std::ranges::binary_search(positions, positions_.at(file.path));
    });
    return duckdb::make_uniq<duckdb::SimpleMultiFileList>(std::move(kept));
  }

  void FinalizeBind(duckdb::MultiFileReaderData& data, const duckdb::MultiFileOptions& options,
                    const duckdb::MultiFileReaderBindData& bound,
                    const duckdb::vector<MultiFileColumnDefinition>& columns,
                    const duckdb::vector<duckdb::ColumnIndex>& wanted, duckdb::ClientContext& context,
                    duckdb::optional_ptr<duckdb::MultiFileReaderGlobalState> state) override {
    for (std::size_t position = 0; position < wanted.size(); ++position) {
      const duckdb::idx_t index = wanted[position].GetPrimaryIndex();
      std::optional<duckdb::Value> constant;
      if (index < columns.size() && folders_.lists().contains(columns[index].name)) {
        constant = folders_.value(columns[index].name, positions_.at(data.reader->GetFileName()));
      } else if (stored_ && index < stored_->size() && !has_column(context, *data.reader, columns[index])) {
        constant = duckdb::Value(columns[index].type);
      }
      if (constant) {
        data.constant_map.Add(duckdb::MultiFileGlobalIndex(position), std::move(*constant));
      }
    }
    // Without the Hive columns, which DuckDB would look for in the path.
    MultiFileReader::FinalizeBind(data, options, {.filename_idx = bound.filename_idx}, columns, wanted,
                                  context, state);
  }

  /// What a lone Parquet file tells of a column, if the column comes from it as it is.
  static duckdb::unique_ptr<duckdb::BaseStatistics> statistics(duckdb::ClientContext& context,
                                                               const duckdb::FunctionData* data,
                                                               duckdb::column_t index) {
    const auto& bound = data->Cast<duckdb::MultiFileBindData>();
    if (!bound.initial_reader || index >= bound.names.size() || bound.file_list->GetTotalFileCount() != 1 ||
        static_cast<const ListedFiles&>(*bound.multi_file_reader)
            .folders_.lists()
            .contains(bound.names[index])) {
      return nullptr;
    }
    const MultiFileColumnDefinition* column = find_column(*bound.initial_reader, bound.names[index]);
    const bool as_it_is = column != nullptr && column->type == bound.types[index];
    return as_it_is ? bound.initial_reader->GetStatistics(context, column->name) : nullptr;
  }

 private:
  /// Throws unless the file has `stored` in a form that reads exactly, or may lack it.
  bool has_column(duckdb::ClientContext& context, duckdb::BaseFileReader& file,
                  const MultiFileColumnDefinition& stored) const {
    const MultiFileColumnDefinition* column = find_column(file, stored.name);
    if (column == nullptr && !nullable_.contains(stored.name)) {
      throw duckdb::IOException(describe_missing(file.GetFileName(), stored.name));
    }
    if (column != nullptr && !reads_exactly(context, file, *column, stored.type)) {
      throw duckdb::IOException(fmt::format(
          "{}: column '{}' is {} here, and reading it as {} could change its values. Correct the file, run "
          "'cubit apply' again to work out the type anew, or set the type under 'columns'.",
          file.GetFileName(), stored.name, column->type.ToString(), stored.type.ToString()));
    }
    return column != nullptr;
  }

  std::unordered_map<std::string, std::size_t> positions_;  ///< Of the paths, in the list as it was given.
  std::optional<duckdb::child_list_t<LogicalType>> stored_;
  std::unordered_set<std::string> nullable_;
  FolderColumns folders_;
};

}  // namespace

void register_readers(duckdb::DatabaseInstance& instance) {
  register_objects(instance);
  register_text_scan(instance);
  duckdb::ExtensionLoader loader(instance, "cubit");
  for (const auto& [ours, theirs] : {std::pair("cubit_parquet", "read_parquet"),
                                     std::pair("cubit_parquet_metadata", "parquet_metadata")}) {
    duckdb::TableFunction function = loader.GetTableFunction(theirs).functions.GetFunctionByOffset(0);
    function.name = ours;
    function.arguments = {LogicalType::LIST(LogicalType::VARCHAR)};
    for (const char* parameter : {"stored", "nullable", "folders"}) {
      function.named_parameters[parameter] = LogicalType::ANY;
    }
    function.get_multi_file_reader =
        [](const duckdb::TableFunction&) -> duckdb::unique_ptr<duckdb::MultiFileReader> {
      return duckdb::make_uniq<ListedFiles>();
    };
    function.statistics = function.statistics != nullptr ? ListedFiles::statistics : nullptr;
    // These know nothing of the columns that ListedFiles adds.
    function.serialize = nullptr;
    function.deserialize = nullptr;
    function.type_pushdown = nullptr;
    loader.RegisterFunction(std::move(function));
  }
}

}  // namespace cubit::sql
