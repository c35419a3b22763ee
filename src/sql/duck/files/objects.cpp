// Lets DuckDB's readers read objects in S3.

#include "base/error.hpp"
#include "base/meter.hpp"
#include "base/remote/s3.hpp"
#include "sql/duck/files/functions.hpp"

namespace cubit::sql {
namespace {

/// Returns what `call` does. The readers' own failures are IOExceptions, and so must these be.
template <class Call>
auto as_reader(Call&& call) try {
  return call();
} catch (const UserError& error) {
  throw duckdb::IOException(std::string(error.what()));
}

struct ObjectHandle final : duckdb::FileHandle {
  ObjectHandle(duckdb::FileSystem& files, const std::string& url, duckdb::FileOpenFlags open_flags)
      : FileHandle(files, url, open_flags), object(as_reader([&] { return s3::describe(url); })) {}

  void Close() override {}

  std::string read(std::uint64_t offset, std::uint64_t size) const {
    Meter::count_read(size);
    return as_reader([&] { return s3::read(object, offset, size); });
  }

  s3::Object object;
  std::uint64_t position = 0;
  std::uint64_t ahead_from = 0;
  std::string ahead;  ///< What reading in order has fetched, from `ahead_from` on.
};

class ObjectFiles final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "S3"; }
  bool CanHandleFile(const std::string& path) override { return s3::is_url(path); }
  bool CanSeek() override { return true; }
  bool OnDiskFile(duckdb::FileHandle& /*file*/) override { return false; }

  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(
      const std::string& path, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return duckdb::make_uniq<ObjectHandle>(*this, path, flags);
  }

  void Read(duckdb::FileHandle& file, void* buffer, std::int64_t size, duckdb::idx_t offset) override {
    of(file).read(offset, size).copy(static_cast<char*>(buffer), size);
  }

  /// Each request fetches twice as much as the last, up to a bound.
  std::int64_t Read(duckdb::FileHandle& handle, void* buffer, std::int64_t size) override {
    constexpr std::uint64_t kMostAhead = 16 << 20;
    ObjectHandle& file = of(handle);
    const std::uint64_t left = file.object.size - std::min(file.position, file.object.size);
    const std::uint64_t wanted = std::min<std::uint64_t>(size, left);
    if (file.position < file.ahead_from || file.position + wanted > file.ahead_from + file.ahead.size()) {
      const std::uint64_t more = std::min<std::uint64_t>(2 * file.ahead.size(), kMostAhead);
      file.ahead = file.read(file.position, std::min(left, std::max(wanted, more)));
      file.ahead_from = file.position;
    }
    file.ahead.copy(static_cast<char*>(buffer), wanted, file.position - file.ahead_from);
    file.position += wanted;
    return static_cast<std::int64_t>(wanted);
  }

  void Seek(duckdb::FileHandle& file, duckdb::idx_t offset) override { of(file).position = offset; }
  void Reset(duckdb::FileHandle& file) override { of(file).position = 0; }
  duckdb::idx_t SeekPosition(duckdb::FileHandle& file) override { return of(file).position; }
  std::int64_t GetFileSize(duckdb::FileHandle& file) override {
    return static_cast<std::int64_t>(of(file).object.size);
  }
  std::string GetVersionTag(duckdb::FileHandle& file) override { return of(file).object.etag; }
  duckdb::timestamp_t GetLastModifiedTime(duckdb::FileHandle& /*file*/) override {
    return duckdb::timestamp_t(0);
  }
  duckdb::FileType GetFileType(duckdb::FileHandle& /*file*/) override {
    return duckdb::FileType::FILE_TYPE_REGULAR;
  }

 private:
  static ObjectHandle& of(duckdb::FileHandle& file) { return file.Cast<ObjectHandle>(); }
};

}  // namespace

void register_objects(duckdb::DatabaseInstance& instance) {
  instance.config.file_system->RegisterSubSystem(duckdb::make_uniq<ObjectFiles>());
}

}  // namespace cubit::sql
