#include <algorithm>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/engine.hpp"
#include "engine/streams/stream.hpp"
#include "engine/streams/streams.hpp"
#include "model/yaml.hpp"

namespace cubit::cli {
namespace {

constexpr std::size_t kPreviewRows = 20;
constexpr std::uint64_t kDeadLettersShown = 100;

engine::Streams streams_of(engine::Engine& engine) { return {engine.core(), nullptr}; }

engine::TopicPreview preview_of(engine::Engine& engine, const Arguments& arguments,
                                const ProjectDefinition& written) {
  const std::string project =
      arguments.project.empty() && written.name ? written.name->text : arguments.project;
  engine::TopicPreview preview = with_progress(
      [&](Control& control) { return streams_of(engine).preview(project, written, kPreviewRows, control); });
  for (const source::DeadLetter& letter : preview.bad_messages) {
    warn(fmt::format("The message at offset {} of partition {} is bad. {}", letter.offset, letter.partition,
                     letter.reason));
  }
  return preview;
}

}  // namespace

int list_topics(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"topic"}, {"partitions", TypeId::kBigInt}});
  for (const source::TopicInfo& topic : with_progress([&](Control& control) {
         return streams_of(engine).topics(arguments.project, arguments.name, control);
       })) {
    listing.add({topic.name, std::int64_t{topic.partitions}});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int suggest_stream(engine::Engine& engine, const Arguments& arguments) {
  TableDefinition table{
      .name = {arguments.path}, .options = {{"topic", {arguments.path}}}, .source = Text{arguments.name}};
  table.declared = preview_of(engine, arguments, {.tables = {table}}).message_columns;
  if (const auto time = std::ranges::find(table.declared, "TIMESTAMP", &ColumnDefinition::type);
      time != table.declared.end()) {
    table.options["timestamp"] = {time->name};
    table.declared.clear();
    table.declared = preview_of(engine, arguments, {.tables = {table}}).message_columns;
  }
  write_output(to_yaml({.tables = {table}}));
  return 0;
}

int preview_stream(engine::Engine& engine, const Arguments& arguments) {
  ProjectDefinition written = read_yaml_file(arguments.path);
  std::erase_if(written.tables,
                [&](const TableDefinition& table) { return !same_name(table.name.text, arguments.name); });
  if (written.tables.empty()) {
    throw UserError(ErrorCode::kNotFound, "{} defines no table '{}'.", arguments.path, arguments.name);
  }
  sql::Result rows = preview_of(engine, arguments, written).rows;
  const std::unique_ptr<Printer> printer = make_printer(arguments.format);
  printer->begin(rows.columns);
  printer->add(std::move(rows.values));
  printer->finish("");
  return 0;
}

int show_streams(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"cube"},
                   {"topic"},
                   {"lag", TypeId::kBigInt},
                   {"built"},
                   {"segments", TypeId::kBigInt},
                   {"messages", TypeId::kBigInt},
                   {"bad_messages", TypeId::kBigInt},
                   {"problem"}});
  for (const engine::StreamStatus& status : with_progress([&](Control& control) {
         return streams_of(engine).status({arguments.cube, arguments.project}, control);
       })) {
    listing.add({status.cube, status.topic, status.lag ? Value(*status.lag) : Value(),
                 status.built ? Value(format_time(*status.built)) : Value(), number(status.segments),
                 number(status.messages), number(status.bad_messages), text_or_null(status.problem)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int list_dead_letters(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"partition", TypeId::kBigInt},
                   {"offset", TypeId::kBigInt},
                   {"reason"},
                   {"message"},
                   {"hex", TypeId::kBoolean}});
  for (const source::DeadLetter& letter : streams_of(engine).dead_letters(
           {arguments.cube, arguments.project}, 0, arguments.all ? UINT64_MAX : kDeadLettersShown)) {
    listing.add(
        {std::int64_t{letter.partition}, letter.offset, letter.reason, letter.message, flag(letter.is_hex)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int skip_stream(engine::Engine& engine, const Arguments& arguments) {
  const source::Offsets offsets = with_progress([&](Control& control) {
    return streams_of(engine).skip_to_end({arguments.cube, arguments.project}, arguments.force, control);
  });
  return done("Cube {} goes on from offset {}.", arguments.cube, engine::sum_of(offsets));
}

}  // namespace cubit::cli
