#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <array>

#include <duckdb/execution/operator/csv_scanner/encode/csv_encoder.hpp>
#include <duckdb/function/encoding_function.hpp>
#include <map>

#include "base/remote/object_copy.hpp"
#include "model/text/encoding.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/session.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

/// Members may follow one another; what follows the last does not matter.
bool is_whole_gzip(std::span<const std::byte> rest, const duckdb::ClientContext& context) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  constexpr std::size_t kStepBytes = 256 << 10;
  z_stream stream{};
  ensure(inflateInit2(&stream, kGzipWindow) == Z_OK, "zlib did not start");
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, inflateEnd);
  std::vector<Bytef> buffer(kStepBytes);
  int status = Z_OK;
  while (status == Z_OK) {
    if (context.interrupted) {
      throw duckdb::InterruptException();
    }
    const auto given = static_cast<uInt>(std::min(rest.size(), kStepBytes));
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = given;
    stream.next_out = buffer.data();
    stream.avail_out = kStepBytes;
    status = inflate(&stream, Z_NO_FLUSH);
    rest = rest.subspan(given - stream.avail_in);
    if (status == Z_STREAM_END && !rest.empty() && rest.front() == std::byte{0x1f}) {
      status = inflateReset(&stream);
    }
  }
  return status == Z_STREAM_END;
}

bool is_whole_zstd(std::span<const std::byte> rest) {
  while (!rest.empty()) {
    const std::size_t frame = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
    if (ZSTD_isError(frame) != 0) {
      return false;
    }
    rest = rest.subspan(frame);
  }
  return true;
}

/// The UTF-8 of each byte of a single-byte encoding; empty for a byte that it does not use.
using CodePage = std::array<std::string, 256>;

const CodePage& code_page(const std::string& encoding) {
  static std::mutex mutex;
  static std::map<std::string, CodePage> pages;
  const std::lock_guard lock(mutex);
  const auto [page, added] = pages.try_emplace(encoding);
  for (std::size_t byte = 0; added && byte < page->second.size(); ++byte) {
    page->second[byte] = to_utf8(std::string(1, static_cast<char>(byte)), encoding);
  }
  return page->second;
}

void decode(duckdb::CSVEncoderBuffer& input, char* output, duckdb::idx_t& filled,
            const duckdb::idx_t capacity, char* overflow, duckdb::idx_t& overflow_size,
            duckdb::EncodingFunction* function) {
  const CodePage& page = code_page(function->GetName());
  while (input.HasDataToRead() && filled < capacity) {
    const std::string& known = page[static_cast<unsigned char>(input.Ptr()[input.cur_pos++])];
    // A byte that is no UTF-8 either makes the reader fail, naming the line.
    const std::string_view letter = known.empty() ? std::string_view("\xFF") : known;
    const std::size_t fitting = letter.copy(output + filled, capacity - filled);
    filled += fitting;
    if (fitting < letter.size()) {
      overflow_size = letter.copy(overflow, letter.size(), fitting);
    }
  }
}

}  // namespace

void check_whole(const std::string& path, const std::string& compression,
                 const duckdb::ClientContext& context) {
  if (compression != "gzip" && compression != "zstd") {
    return;
  }
  const std::shared_ptr<const MappedFile> file =
      s3::is_url(path) ? std::make_shared<ObjectCopy>(s3::describe(path)) : local_file_system().map(path);
  if (!(compression == "gzip" ? is_whole_gzip(file->bytes(), context) : is_whole_zstd(file->bytes()))) {
    throw duckdb::IOException(fmt::format("{} is cut short or damaged. Replace it with a whole copy.", path));
  }
}

void add_code_page(Database& database, const std::string& encoding) {
  constexpr duckdb::idx_t kLongestLetter = 4;
  const std::lock_guard lock(database.impl().catalog_mutex);
  const duckdb::DBConfig& config = database.impl().instance.instance->config;
  if (!config.GetEncodeFunction(encoding)) {
    config.RegisterEncodeFunction({encoding, decode, kLongestLetter, 1});
  }
}

std::string read_start(Database& database, const std::string& path, Compression compression,
                       std::size_t size) {
  using duckdb::FileCompressionType;
  const FileCompressionType type = compression == Compression::kGzip   ? FileCompressionType::GZIP
                                   : compression == Compression::kZstd ? FileCompressionType::ZSTD
                                                                       : FileCompressionType::UNCOMPRESSED;
  return converting_errors(
      [&] {
        const auto file = database.impl().instance.GetFileSystem().OpenFile(
            path, duckdb::FileFlags::FILE_FLAGS_READ | type);
        std::string bytes(size, '\0');
        std::size_t filled = 0;
        for (std::size_t read = 1; read > 0 && filled < size; filled += read) {
          read = static_cast<std::size_t>(file->Read(bytes.data() + filled, size - filled));
        }
        bytes.resize(filled);
        return bytes;
      },
      [&](const duckdb::ErrorData& error) {
        return UserError(ErrorCode::kBadSource, "Cannot read {}: {}", path, message_of(error));
      });
}

}  // namespace cubit::sql
