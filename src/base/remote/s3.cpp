#include "base/remote/s3.hpp"

#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <iterator>
#include <sstream>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/parse.hpp"
#include "base/remote/s3_request.hpp"

namespace cubit::s3 {
namespace {

using Tree = boost::property_tree::ptree;

constexpr std::size_t kPartBytes = std::size_t{32} << 20;
constexpr std::size_t kMaxParts = 10'000;

/// The library's parser recurses, with no limit of its own. Attributes and comments could hide tags from this
/// count, so only a few are allowed: S3 has two.
bool nests_too_deep(std::string_view xml) {
  constexpr int kMaxDepth = 32;
  constexpr int kMaxUnusualTags = 64;
  int depth = 0;
  int unusual = 0;
  for (take_until(xml, xml.find('<')); !xml.empty() && depth <= kMaxDepth; take_until(xml, xml.find('<'))) {
    const std::string_view tag = take_until(xml, xml.find('>'));
    unusual += tag.find_first_of("\"'!?") != std::string_view::npos ? 1 : 0;
    if (tag.starts_with('/')) {
      depth = std::max(depth - 1, 0);
    } else if (!tag.starts_with('?') && !tag.starts_with('!') && !tag.ends_with('/')) {
      ++depth;
    }
  }
  return depth > kMaxDepth || unusual > kMaxUnusualTags;
}

UserError foreign_reply(const std::string& url) {
  return {ErrorCode::kIo, "The reply for {} is not that of S3. Check AWS_ENDPOINT_URL.", url};
}

/// Returns what `take` makes of the element `root` of the reply for `url`.
template <class Take>
auto from_xml(const std::string& url, const std::string& reply, const char* root, Take&& take) try {
  if (nests_too_deep(reply)) {
    throw foreign_reply(url);
  }
  std::istringstream text(reply);
  Tree tree;
  boost::property_tree::read_xml(text, tree);
  return take(tree.get_child(root));
} catch (const boost::property_tree::ptree_error&) {
  throw foreign_reply(url);
}

std::string without_quotes(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

void write_parts(const std::string& url, const std::string& upload, std::span<const std::byte> bytes) {
  const std::size_t size = std::max(kPartBytes, bytes.size() / kMaxParts + 1);
  std::vector<std::string> etags((bytes.size() + size - 1) / size);
  parallel_for(etags.size(), [&](std::size_t part) {
    etags[part] = send({"PUT",
                        url,
                        {{"partNumber", std::to_string(part + 1)}, {"uploadId", upload}},
                        {},
                        bytes.subspan(part * size, std::min(size, bytes.size() - part * size))})
                      .etag;
  });
  std::string parts = "<CompleteMultipartUpload>";
  for (std::size_t part = 0; part < etags.size(); ++part) {
    parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", part + 1, etags[part]);
  }
  parts += "</CompleteMultipartUpload>";
  try {
    send({"POST", url, {{"uploadId", upload}}, {}, std::as_bytes(std::span(parts))});
  } catch (const UserError& error) {
    // If the reply to a try that worked was lost, the next finds no such upload.
    if (error.code() != ErrorCode::kNotFound || describe(url).size != bytes.size()) {
      throw;
    }
  }
}

void abandon_upload(const std::string& url, const std::string& upload) try {
  send({"DELETE", url, {{"uploadId", upload}}});
} catch (const UserError&) {  // NOLINT(bugprone-empty-catch): it must not hide why the upload failed.
}

}  // namespace

std::pair<std::string, std::string> split(std::string_view url) {
  const std::string_view rest = url.substr(is_url(url) ? std::string_view("s3://").size() : url.size());
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (bucket.empty() ||
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string_view::npos) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "Write an address in S3 as s3://BUCKET/PATH, with the bucket in lower case and no credentials.");
  }
  return {std::string(bucket), std::string(rest.substr(std::min(bucket.size() + 1, rest.size())))};
}

Object describe(const std::string& url) {
  const Reply reply = send({"HEAD", url});
  return {url, reply.length, without_quotes(reply.etag)};
}

ListingPage parse_listing(const std::string& bucket_url, const std::string& reply) {
  return from_xml(bucket_url, reply, "ListBucketResult", [&](const Tree& result) {
    ListingPage page;
    for (const auto& [name, entry] : result) {
      if (name == "Contents") {
        page.objects.push_back({bucket_url + entry.get<std::string>("Key"), entry.get<std::uint64_t>("Size"),
                                without_quotes(entry.get("ETag", ""))});
      }
    }
    if (result.get<bool>("IsTruncated")) {
      page.next = result.get<std::string>("NextContinuationToken");
    }
    return page;
  });
}

std::vector<Object> list(const std::string& prefix) {
  const auto [bucket, start] = split(prefix);
  Request request{"GET", "s3://" + bucket + '/', {{"list-type", "2"}, {"prefix", start}}};
  std::vector<Object> objects;
  while (true) {
    ListingPage page = parse_listing(request.url, send(request).body);
    std::ranges::move(page.objects, std::back_inserter(objects));
    if (!page.next) {
      return objects;
    }
    if (std::exchange(request.query["continuation-token"], *page.next) == *page.next) {
      throw foreign_reply(request.url);
    }
  }
}

std::string read(const Object& object, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) {
    return {};
  }
  std::string bytes = send({.url = object.url,
                            .headers = {fmt::format("Range: bytes={}-{}", offset, offset + size - 1),
                                        fmt::format("If-Match: \"{}\"", object.etag)}})
                          .body;
  if (bytes.size() != size) {
    throw UserError(ErrorCode::kIo, "The store gave {} bytes of {} in place of {}.", bytes.size(), object.url,
                    size);
  }
  return bytes;
}

void write(const std::string& url, std::span<const std::byte> bytes) {
  if (bytes.size() <= kPartBytes) {
    send({.method = "PUT", .url = url, .body = bytes});
    return;
  }
  const auto upload =
      from_xml(url, send({"POST", url, {{"uploads", ""}}}).body, "InitiateMultipartUploadResult",
               [](const Tree& result) { return result.get<std::string>("UploadId"); });
  try {
    write_parts(url, upload, bytes);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kUnavailable) {
      abandon_upload(url, upload);
    }
    throw;
  }
}

void remove(const std::string& url) {
  try {
    send({"DELETE", url});
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
  }
}

}  // namespace cubit::s3
