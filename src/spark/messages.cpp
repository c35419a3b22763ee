#include "spark/messages.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include "base/text.hpp"

namespace cubit::spark {

std::string unique_suffix() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void write_whole(const std::string& path, const std::function<void(WritableFile&)>& fill) {
  const std::string draft = fmt::format("{}.{}.draft", path, unique_suffix());
  fill(*local_file_system().create(draft));
  local_file_system().rename(draft, path);
}

void write_message(const std::string& path, const nlohmann::json& message) {
  const std::string text = message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  write_whole(path, [&](WritableFile& file) { file.write_at(0, std::as_bytes(std::span(text))); });
}

nlohmann::json read_message(const std::string& path) {
  // Listing the folder makes an NFS client forget that the file was missing.
  const std::filesystem::path place(path);
  if (std::ranges::count(local_file_system().list(place.parent_path()), place.filename().string()) == 0) {
    return {};
  }
  const std::shared_ptr<const MappedFile> file = local_file_system().map(path);
  return nlohmann::json::parse(as_text(file->bytes()));
}

std::vector<std::shared_ptr<const Segment>> open_all(std::span<const std::string> paths) {
  std::vector<std::shared_ptr<const Segment>> segments;
  for (const std::string& path : paths) {
    segments.push_back(Segment::open(local_file_system(), path));
  }
  return segments;
}

}  // namespace cubit::spark
