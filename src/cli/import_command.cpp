#include <algorithm>
#include <map>

#include "base/counted.hpp"
#include "cli/commands.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "engine/engine.hpp"

namespace cubit::cli {
namespace {

using kylin::Note;

void list(const std::vector<engine::ImportReport>& reports, Format format) {
  Listing listing({{"project"}, {"object"}, {"kind"}, {"text"}});
  for (const auto& [applied, notes, cubes] : reports) {
    for (const auto& [kind, lines] :
         {std::pair{"change", &applied.changes}, {"discard", &applied.discards}}) {
      for (const std::string& line : *lines) {
        listing.add({applied.project, Value(), std::string(kind), line});
      }
    }
    for (const Note& note : notes) {
      listing.add({applied.project, note.object, std::string(name_of(note.kind)), note.text});
    }
  }
  std::move(listing).print(format);
}

void describe(const engine::ImportReport& report, bool dry_run) {
  std::ranges::for_each(report.applied.changes, say);
  std::ranges::for_each(report.applied.discards, say);
  std::map<std::string, std::vector<std::string>> lines;
  for (const Note& note : report.notes) {
    lines[note.object].push_back(fmt::format("  {}: {}", name_of(note.kind), note.text));
  }
  for (const auto& [object, notes] : lines) {
    say('\n' + object);
    std::ranges::for_each(notes, say);
  }
  const auto count = [&](Note::Kind kind, const char* noun) {
    return counted(static_cast<std::uint64_t>(std::ranges::count(report.notes, kind, &Note::kind)), noun);
  };
  say(fmt::format("\n{} {} into project {}, with {} and {}.", dry_run ? "Would import" : "Imported",
                  counted(report.cubes, "cube"), report.applied.project,
                  count(Note::Kind::kRefused, "refusal"), count(Note::Kind::kWarning, "warning")));
  if (dry_run) {
    say(fmt::format("This was a dry run, so nothing has changed.{}",
                    report.applied.discards.empty() ? "" : " Applying it needs --force."));
  }
}

bool refused_every_cube(const engine::ImportReport& report) {
  return report.cubes == 0 && std::ranges::count(report.notes, Note::Kind::kRefused, &Note::kind) > 0;
}

}  // namespace

int import_kylin(engine::Engine& engine, const Arguments& arguments) {
  const std::vector<engine::ImportReport> reports =
      engine.import_kylin({{arguments.path, arguments.dry_run, arguments.force, arguments.project},
                           arguments.data,
                           arguments.encodings,
                           arguments.source});
  if (arguments.format == Format::kTable) {
    for (const engine::ImportReport& report : reports) {
      describe(report, arguments.dry_run);
    }
  } else {
    list(reports, arguments.format);
  }
  return std::ranges::all_of(reports, refused_every_cube) ? 1 : 0;
}

}  // namespace cubit::cli
