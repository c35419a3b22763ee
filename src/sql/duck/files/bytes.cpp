#include <zlib.h>
#include <zstd.h>

#include <array>

#include <duckdb/execution/operator/csv_scanner/encode/csv_encoder.hpp>
#include <duckdb/function/encoding_function.hpp>
#include <map>

#include "base/file_system.hpp"
#include "model/text/encoding.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/files/functions.hpp"
#include "sql/duck/session.hpp"
#include "sql/files.hpp"

namespace cubit::sql {
namespace {

bool is_whole_gzip(const std::string& path, const duckdb::ClientContext& context) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::vector<char> buffer(256 << 10);
  while (file && gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size())) > 0) {
    if (context.interrupted) {
      throw duckdb::InterruptException();
    }
  }
  int status = Z_ERRNO;
  gzerror(file.get(), &status);
  return status == Z_OK;
}

bool is_whole_zstd(const std::string& path) {
  const auto file = local_file_system().map(path);
  for (std::span<const std::byte> rest = file->bytes(); !rest.empty();) {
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
  if ((compression == "gzip" && !is_whole_gzip(path, context)) ||
      (compression == "zstd" && !is_whole_zstd(path))) {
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
