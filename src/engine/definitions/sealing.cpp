#include "engine/definitions/sealing.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "engine/access/secrets.hpp"
#include "engine/definitions/project.hpp"
#include "model/stored_form.hpp"

namespace cubit::engine {
namespace {

std::string key_path(const Home& home) { return home.options().home + "/secret.key"; }

/// Empty if there is none, or this account may not read it.
std::string read_key(const Home& home) {
  std::string key;
  std::ifstream(key_path(home)) >> key;
  return key;
}

void write_key(const Home& home, const std::string& key) {
  namespace fs = std::filesystem;
  FileSystem& files = local_file_system();
  const std::string draft = key_path(home) + ".new";
  files.remove(draft);
  const std::unique_ptr<WritableFile> file = files.create(draft);
  fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write);
  file->write_at(0, std::as_bytes(std::span(key)));
  file->sync();
  files.rename(draft, key_path(home));
  files.sync_folder(home.options().home);
}

/// Only within a write of the metastore, so that no two processes make one.
std::string key_for_sealing(const Home& home) {
  constexpr std::size_t kKeyBytes = 32;
  if (!std::filesystem::exists(key_path(home))) {
    write_key(home, random_hex(kKeyBytes));
  }
  std::string key = read_key(home);
  if (key.empty()) {
    throw UserError(ErrorCode::kIo,
                    "{} cannot be read. Use its owner's account, or refer to the secret as ${{NAME}}.",
                    key_path(home));
  }
  return key;
}

}  // namespace

std::vector<catalog::Definition> read_definitions(const Home& home, catalog::Reader& reader,
                                                  const std::string& project) {
  std::vector<catalog::Definition> definitions = reader.definitions(project);
  for (catalog::Definition& one : definitions) {
    if (one.kind == kSourceKind && !one.resolved.empty()) {
      one.written = unseal_secret(std::exchange(one.resolved, {}), read_key(home)).value_or(one.written);
    }
  }
  return definitions;
}

void write_definitions(const Home& home, catalog::Writer& writer, const std::string& project,
                       std::vector<catalog::Definition> definitions) {
  const std::vector<catalog::Definition> before = writer.definitions(project);
  for (catalog::Definition& one : definitions) {
    if (one.kind != kSourceKind) {
      continue;
    }
    const auto source = from_stored<SourceDefinition>(one.written);
    if (std::string shown = to_stored(masked(source)); shown != one.written) {
      one.resolved = seal_secret(std::exchange(one.written, std::move(shown)), key_for_sealing(home));
      continue;
    }
    // Whoever cannot open a source's secrets must not lose them.
    const auto was = std::ranges::find_if(before, [&](const catalog::Definition& other) {
      return other.kind == kSourceKind &&
             same_definition(from_stored<SourceDefinition>(other.written), source);
    });
    one.resolved = was == before.end() ? "" : was->resolved;
  }
  writer.put_definitions(project, definitions);
}

void copy_secret_key(const Home& from, const Home& to) {
  if (const std::string key = read_key(from); !key.empty()) {
    write_key(to, key);
  }
}

}  // namespace cubit::engine
