#pragma once

#include <string>
#include <string_view>

#include "source/hive/metastore.hpp"

/// How Hive's description of a table becomes cubit's. What only Hive or Spark can read is a
/// UserError(kUnsupported) that names it.
namespace cubit::source::hive {

/// Refuses what not even Spark can read for a cube, as the metastore does not tell its rows or its changes.
void refuse_special_tables(const Table& table);

/// The options of the file reader for `storage`, which is the table's or a partition's.
Properties reader_options(const Table& table, const Storage& storage);

/// A nested type is text in a text file.
std::string sql_type(std::string_view hive_type, bool in_text);

/// `mounts` is the source's setting: pairs of "hdfs://host:8020=/folder", with commas between them.
/// The result is an s3:// URL if a pair leads there, or the location is in S3 and there are credentials.
std::string local_path(const Table& table, const std::string& location, const std::string& mounts);

}  // namespace cubit::source::hive
