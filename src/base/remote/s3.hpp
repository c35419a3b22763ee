#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Objects in S3 or a store like it, named s3://BUCKET/KEY. Any thread may call any function; failures are
/// those of base/remote/s3_request.hpp.
namespace cubit::s3 {

inline bool is_url(std::string_view path) { return path.starts_with("s3://"); }

/// The bucket and the key. Throws UserError(kInvalidArgument) if the bucket has no valid name.
std::pair<std::string, std::string> split(std::string_view url);

struct Object {
  std::string url;
  std::uint64_t size = 0;
  std::string etag;  ///< Without quotes.
};

Object describe(const std::string& url);

struct ListingPage {
  std::vector<Object> objects;
  std::optional<std::string> next;  ///< The token that asks for the next page, if there is one.
};

/// A reply to ListObjectsV2 for `bucket_url`, which ends in '/'. Throws UserError(kIo) if it is none.
ListingPage parse_listing(const std::string& bucket_url, const std::string& reply);

/// Every object whose URL starts with `prefix`.
std::vector<Object> list(const std::string& prefix);

/// `size` bytes of that very version of the object.
std::string read(const Object& object, std::uint64_t offset, std::uint64_t size);

/// The object appears whole or not at all.
void write(const std::string& url, std::span<const std::byte> bytes);

/// Does nothing if it is absent.
void remove(const std::string& url);

}  // namespace cubit::s3
