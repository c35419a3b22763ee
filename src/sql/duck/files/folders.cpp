#include "sql/duck/files/folders.hpp"

#include <fmt/core.h>

#include <duckdb/common/multi_file/multi_file_options.hpp>

namespace cubit::sql {

FolderColumns::FolderColumns(const duckdb::Value& argument) {
  const auto& lists = duckdb::StructValue::GetChildren(argument);
  for (std::size_t index = 0; index < lists.size(); ++index) {
    lists_.emplace(duckdb::StructType::GetChildName(argument.type(), index), lists[index]);
  }
}

/// "name=value/" for each column, and then `file`. Every byte is escaped, so that the text "null" is not
/// NULL.
std::string FolderColumns::stand_in_path(std::size_t file) const {
  std::string path;
  for (const auto& [name, values] : lists_) {
    const duckdb::Value& own = value(name, file);
    path += name + (own.IsNull() ? "=NULL" : "=");
    for (const unsigned char byte : own.IsNull() ? "" : own.ToString()) {
      path += fmt::format("%{:02X}", byte);
    }
    path += '/';
  }
  return path + std::to_string(file);
}

std::vector<std::size_t> FolderColumns::passing(duckdb::ClientContext& context,
                                                std::span<const std::size_t> files,
                                                duckdb::MultiFilePushdownInfo& info,
                                                const duckdb::vector<ExpressionPtr>& filters) const {
  duckdb::vector<duckdb::OpenFileInfo> stand_ins;
  for (const std::size_t file : files) {
    stand_ins.emplace_back(stand_in_path(file));
  }
  duckdb::vector<ExpressionPtr> copies;
  for (const ExpressionPtr& filter : filters) {
    copies.push_back(filter->Copy());
  }
  duckdb::MultiFileOptions hive;
  hive.hive_partitioning = true;
  const auto pruned =
      duckdb::SimpleMultiFileList(std::move(stand_ins)).ComplexFilterPushdown(context, hive, info, copies);
  if (!pruned) {
    return {files.begin(), files.end()};
  }
  std::vector<std::size_t> kept;
  for (const duckdb::OpenFileInfo& stand_in : pruned->GetAllFiles()) {
    kept.push_back(std::stoul(stand_in.path.substr(stand_in.path.rfind('/') + 1)));
  }
  return kept;
}

}  // namespace cubit::sql
