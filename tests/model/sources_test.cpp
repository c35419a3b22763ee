#include "model/sources.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "model/stored_form.hpp"
#include "model/yaml.hpp"
#include "model/yaml/sources.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace cubit {
namespace {

using test::fails_with;
using test::TemporaryFolder;
using ::testing::HasSubstr;
using ::testing::Not;

SourceDefinition source_of(const std::string& settings, const std::string& file = "/project/x.yaml") {
  return parse_yaml("sources: {erp: " + settings + "}", file).sources.front();
}

TEST(SourcesTest, AnExportHidesEachSecretAndLosesNoneWhenAppliedAgain) {
  for (const char* settings :
       {"{url: 'jdbc:postgresql://db/erp', password: hunter2}",
        "{url: 'postgresql://ann:hunter2@db:5432/erp'}", "{url: 'mysql://ann:x@hunter2/y@db/erp?user=a@b'}",
        "{url: 'jdbc:mysql://db:3306/erp?user=a@b&password=x;hunter2&ssl=1'}",
        "{url: 'Driver=X;PWD={a;}}hunter2};UID=ann'}", "{url: 'jdbc:sqlserver://db;Password = x&hunter2'}",
        "{url: 'Driver=X; PWD= {a;hunter2}; UID=ann'}", "{url: 'Driver=X;PWD=hunter2://a:b@hunter2;UID=ann'}",
        "{url: 'Driver=X;PWD=hunter2;Proxy=http://ann:hunter2@proxy'}",
        "{url: 'Driver=X;Server=https://db:443;Proxy=http://ann:hunter2@proxy;UID=a@b'}",
        "{url: 'Driver=Redshift;AccessKeyID=a;SecretAccessKey=hunter2'}",
        "{kafka: 'bus:9092', sasl.password: hunter2, ssl.key.pem: hunter2}"}) {
    SCOPED_TRACE(settings);
    const SourceDefinition stored = from_stored<SourceDefinition>(to_stored(source_of(settings)));
    const std::string exported = to_yaml({.sources = {stored}});
    EXPECT_THAT(exported, Not(HasSubstr("hunter2")));
    const SourceDefinition written = parse_yaml(exported, "y.yaml").sources.front();
    EXPECT_TRUE(same_definition(unmasked(written, &stored), stored));
    EXPECT_THAT([&] { unmasked(written, nullptr); }, fails_with(ErrorCode::kInvalidDefinition, "masked"));
  }
}

TEST(SourcesTest, WhatIsNoSecretIsShown) {
  for (const char* settings :
       {"{url: 'jdbc:mysql://db:3306/erp?user=a@b', password: '${ERP}'}",
        "{url: 'Driver=X;PWD=${ERP};UID=ann'}", "{url: 'Driver=X;Server=https://db:443;UID=a@b'}",
        "{kafka: 'a:9092,b:9092'}"}) {
    EXPECT_TRUE(same_definition(masked(source_of(settings)), source_of(settings))) << settings;
  }
}

TEST(SourcesTest, ReferencesAreResolvedOnlyToConnectAndAreRedacted) {
  const TemporaryFolder folder;
  const SourceDefinition source = source_of(
      "{url: 'DSN=$${x};PWD=${CUBIT_TEST_SECRET}', password: '${file:secret}'}", folder.file("x.yaml"));
  EXPECT_THAT([&] { return SourceSettings(source); }, fails_with(ErrorCode::kBadSource, "secret"));
  std::ofstream(folder.file("secret")) << "opensesame\r\n";
  EXPECT_THAT([&] { return SourceSettings(source); }, fails_with(ErrorCode::kBadSource, "CUBIT_TEST_SECRET"));
  ::setenv("CUBIT_TEST_SECRET", "hunter2", 1);
  const SourceSettings settings(source);
  ::unsetenv("CUBIT_TEST_SECRET");
  EXPECT_EQ(settings.find("url"), "DSN=${x};PWD=hunter2");
  EXPECT_EQ(settings.redact("hunter2 or opensesame?"), "******** or ********?");
}

TEST(SourcesTest, KeysAreCheckedByKind) {
  EXPECT_THAT([] { source_of("{user: ann}"); }, fails_with(ErrorCode::kInvalidDefinition, "'url'"));
  EXPECT_THAT([] { source_of("{url: x, pasword: y}"); },
              fails_with(ErrorCode::kInvalidDefinition, "'password'"));
  const ProjectDefinition project = parse_yaml(
      "{sources: {bus: {kafka: x}}, tables: {t: {source: bus, topic: t, paths: {a: b|c}, fields: [a, b]}}}",
      "x");
  EXPECT_TRUE(same_definition(parse_yaml(to_yaml(project), "y").tables.front(), project.tables.front()));
  check_keys(project.tables.front(), project.sources.front());
  EXPECT_THAT([&] { check_keys(project.tables.front(), source_of("{url: x}")); },
              fails_with(ErrorCode::kInvalidDefinition, "database table"));
}

}  // namespace
}  // namespace cubit
