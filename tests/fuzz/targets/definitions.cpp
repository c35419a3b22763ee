#include "base/parse.hpp"
#include "base/time_pattern.hpp"
#include "base/units.hpp"
#include "fuzz/target.hpp"
#include "model/job_settings.hpp"
#include "model/kylin/import.hpp"
#include "model/schedule.hpp"
#include "model/sources.hpp"
#include "model/stored_form.hpp"
#include "model/text/column_values.hpp"
#include "model/yaml.hpp"
#include "model/yaml/tree.hpp"
#include "source/databases/address.hpp"
#include "source/databases/dialect.hpp"
#include "source/messages/time_format.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::fuzz {
namespace {

/// To resolve such a path, the reader would look at folders.
bool may_climb(const yaml::Node& node) {
  return node.value.text.find("..") != std::string::npos || std::ranges::any_of(node.children, may_climb);
}

template <class Definition>
void require_kept(const std::vector<Definition>& written, const std::vector<Definition>& exported) {
  ensure(std::ranges::equal(written, exported, same_definition<Definition>), "an export reads back the same");
  for (const Definition& definition : written) {
    ensure(same_definition(definition, from_stored<Definition>(to_stored(definition))),
           "so does the stored form");
  }
}

const Target kYaml("yaml", [](std::string_view input) {
  static const test::TemporaryFolder kFolder;
  static const std::string kPath = kFolder.file("project.yaml");
  if (may_climb(yaml::parse(input, kPath))) {
    return;
  }
  const ProjectDefinition project = parse_yaml(input, kPath);
  if (!project.tables.empty() || !project.models.empty() || !project.cubes.empty()) {
    ProjectDefinition exported;
    ensure(accepts([&] { exported = parse_yaml(to_yaml(project), kPath); }), "an export can be read");
    require_kept(project.tables, exported.tables);
    require_kept(project.models, exported.models);
    require_kept(project.cubes, exported.cubes);
  }
  std::ranges::for_each(project.sources, masked);
  std::ranges::for_each(project.cubes, job_settings_of);
});

/// The files of a backup, each ended by a form feed.
const Target kKylinBackup("kylin_backup", [](std::string_view input) {
  static const test::TemporaryFolder kFolder;
  for (const char* name :
       {"table/a", "table/b", "model_desc/a", "cube_desc/a", "cube/a", "project/a", "kafka/a"}) {
    kFolder.write(std::string(name) + ".json", take_until(input, input.find('\f')));
  }
  for (const kylin::ImportedProject& project : kylin::read_backup({.folder = kFolder.path()})) {
    to_yaml(project.definition);
    for (const CubeDefinition& cube : project.definition.cubes) {
      to_stored(cube);
    }
  }
});

const Target kAddress("address", [](std::string_view input) {
  accepts([&] { source::databases::parse_url(input); });
  accepts([&] { source::databases::parse_odbc_string(input); });
  const SourceDefinition written{.options = {{"url", Text{std::string(input)}}}};
  unmasked(masked(written), &written);
});

/// Its regular expressions are not run: they may take as long as their author likes.
const Target kDialect("dialect", [](std::string_view input) {
  static const test::TemporaryFolder kFolder;
  const auto dialect = source::databases::load_dialect(kFolder.write("dialect.yaml", input));
  ensure(dialect->quoted("").size() == 2, "it can quote a name");
  ensure(dialect->literal({TypeId::kVarchar}, "it's").has_value(), "it can send text");
  for (const source::databases::FunctionRule& rule : dialect->functions) {
    ensure(!rule.operands.empty(), "a function has a result");
  }
});

/// The parsers of settings: times, durations, sizes and schedules.
const Target kSetting("setting", [](std::string_view input) {
  accepts([&] {
    const Time time = parse_time(input);
    ensure(parse_time(format_time(time)) == time, "a time reads back the same");
  });
  accepts([&] { format_duration(parse_duration(input)); });
  accepts([&] { format_size(parse_size(input)); });
  accepts([&] {
    constexpr Time kNow = 1'706'689'815'250;
    const Schedule schedule = parse_schedule(input);
    const auto* cron = std::get_if<Cron>(&schedule);
    ensure(cron == nullptr || cron->next_after(kNow) > kNow, "a schedule moves on");
  });
});

/// A line with a format of times, then a value of a text file or a message.
const Target kTextValue("text_value", [](std::string_view input) {
  const std::string_view format = take_line(input);
  accepts([&] { source::TimeFormat(format).parse(input); });
  Spelling spelling{.mark = static_cast<DecimalMark>(format.size() % 4), .declared = format.size() % 8 >= 4};
  accepts([&] { spelling.dates.emplace(format); });
  for (auto id = static_cast<int>(TypeId::kBoolean); id <= static_cast<int>(TypeId::kTimestampTz); ++id) {
    const Type type = static_cast<TypeId>(id) == TypeId::kDecimal ? Type{TypeId::kDecimal, 18, 3}
                                                                  : Type{static_cast<TypeId>(id)};
    const std::optional<Value> slow = parse_value(input, type, spelling);
    Column fast(type, 1);
    ensure(parse_values({&input, 1}, spelling, fast).has_value() != slow.has_value(),
           "both ways refuse the same");
    const bool is_nan = slow && *slow != *slow;
    ensure(!slow || is_nan || fast.value(0) == *slow, "both ways read the same");
    if (!slow) {
      describe_misfit("file", "column", input, type, spelling);
    }
  }
});

}  // namespace
}  // namespace cubit::fuzz
