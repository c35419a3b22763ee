#pragma once

#include <string>
#include <vector>

#include "model/definition.hpp"
#include "model/kylin/json.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

inline constexpr const char* kJsonParser = "org.apache.kylin.source.kafka.TimedJsonStreamParser";

/// Adds a table, from its files in table/ and kafka/, and a source named after its brokers. Throws a `fault`.
void add_streaming_table(const Json& table, const Json& kafka, const Notes& notes,
                         ProjectDefinition& project);

/// Kylin's JSON has no credentials, so a source that is `known` keeps its other settings.
void keep_settings(const std::vector<SourceDefinition>& known, ProjectDefinition& project);

/// Makes a cube's `partition_offset_start` the `start_offsets` of its fact table.
void read_start_offsets(const Json& design, const Notes& notes, TableDefinition& table);

/// The text of a streaming table's file in kafka/. It has no secret.
std::string kafka_descriptor(const TableDefinition& table, const SourceDefinition& source);

}  // namespace cubit::kylin
