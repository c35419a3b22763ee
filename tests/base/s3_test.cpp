#include "base/remote/s3.hpp"

#include "support/errors.hpp"

/// What needs no store. tests/integration/test_s3.py has the rest.
namespace cubit::s3 {
namespace {

ListingPage page_of(const std::string& elements) {
  return parse_listing("s3://lake/", "<ListBucketResult>" + elements + "</ListBucketResult>");
}

TEST(S3ListingTest, KeysKeepTheirSpacesAndAnEmptyPageNeedNotBeTheLast) {
  const ListingPage last = page_of(
      "<IsTruncated>false</IsTruncated><Prefix/>"
      "<Contents><Key> a  &amp;&#13;+%41 </Key><Size>7</Size><ETag>&quot;e&quot;</ETag></Contents>");
  EXPECT_THAT(last.objects, testing::ElementsAre(testing::FieldsAre("s3://lake/ a  &\r+%41 ", 7, "e")));
  EXPECT_FALSE(last.next);
  EXPECT_EQ(
      page_of("<NextContinuationToken>a+/=</NextContinuationToken><IsTruncated>true</IsTruncated>").next,
      "a+/=");
}

TEST(S3ListingTest, ADamagedPageIsRefusedAndNotTakenForTheLast) {
  std::string deep;
  std::string disguised;
  for (int level = 0; level < 200'000; ++level) {
    deep += "<a>";
    disguised += "<a x='/>'>";
  }
  for (const std::string& elements :
       std::vector<std::string>{"<IsTruncated>True</IsTruncated>", "<IsTruncated>true</IsTruncated>",
                                "<Contents><Key>a</Key></Contents>", "", deep, disguised}) {
    EXPECT_THAT([&] { page_of(elements); }, test::fails_with(ErrorCode::kIo, "not that of S3"))
        << elements.substr(0, 40);
  }
}

}  // namespace
}  // namespace cubit::s3
