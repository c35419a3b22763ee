#include "base/remote/s3.hpp"
#include "fuzz/target.hpp"
#include "source/hive/thrift.hpp"

namespace cubit::fuzz {
namespace {

std::size_t values_within(const source::hive::ThriftValue& value) {
  std::size_t count = value.items.size() + value.entries.size() + value.fields.size();
  for (const auto& item : value.items) {
    count += values_within(item);
  }
  for (const auto& [id, field] : value.fields) {
    count += values_within(field);
  }
  return count;
}

const Target kThriftReply("thrift_reply", [](std::string_view input) {
  const auto result = source::hive::parse_reply(std::string(input));
  ensure(!result || values_within(*result) <= input.size(), "each value takes a byte of the reply");
});

const Target kS3Listing("s3_listing", [](std::string_view input) {
  for (const s3::Object& object : s3::parse_listing("s3://lake/", std::string(input)).objects) {
    ensure(s3::split(object.url).first == "lake", "an object lies in the bucket that was listed");
  }
});

}  // namespace
}  // namespace cubit::fuzz
