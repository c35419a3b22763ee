#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/definition.hpp"
#include "model/labels.hpp"

/// Apache Kylin's metadata, as cubit's definitions; docs/kylin.md has the mapping.
namespace cubit::kylin {

struct ImportOptions {
  std::string folder;  ///< A metadata backup: it holds table/, model_desc/, cube_desc/, ...
  std::string data;    ///< Holds DB.TABLE.csv files, or is a Hive warehouse. If empty, `folder`/data.

  /// Of text files: "ENCODING" for every table, or "TABLE=ENCODING".
  std::vector<std::string> encodings;

  /// The only project to read, if given. What the backup puts in no project goes here, else into "default".
  std::string project;
};

/// What the user should know about one object of a backup.
struct Note {
  enum class Kind : std::uint8_t {
    kRefused,  ///< The object was left out.
    kWarning,  ///< It was imported, but needs attention before it works.
    kIgnored,  ///< A part of it was left out, which changes no answer.
    kDiffers,  ///< It will not behave as in Kylin. The text names the setting for that, if there is one.
  };

  std::string object;  ///< Such as "cube sales".
  Kind kind = Kind::kIgnored;
  std::string text;
};
std::string_view name_of(Note::Kind kind);

struct ImportedProject {
  /// Leaves out the table, and with it the models and cubes that need it. Likewise the next two.
  void refuse_table(const std::string& name, const std::string& reason);
  void refuse_model(const std::string& name, const std::string& reason);
  void refuse_cube(const std::string& name, const std::string& reason);

  ProjectDefinition definition;
  std::vector<Note> notes;
  std::vector<std::string> database_tables;                      ///< Those that Kylin read through JDBC.
  std::map<std::pair<std::string, std::string>, Labels> labels;  ///< By kind, such as "cube", and name.
};

/// At least one project. A fault in one object is a note; only a folder that is no backup, or options that
/// fit nothing in it, are a UserError. Of the data, only the first line of a table is read.
std::vector<ImportedProject> read_backup(const ImportOptions& options);

}  // namespace cubit::kylin
