#include "server/configuration/configuration.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::test {
namespace {

using namespace std::chrono_literals;

class ConfigurationTest : public testing::Test {
 protected:
  server::Configuration read(const std::string& yaml) {
    return server::read_configuration(folder_.write("server.yaml", yaml));
  }

  TemporaryFolder folder_;
};

TEST_F(ConfigurationTest, WithoutSettingsTheServerStaysOnLoopback) {
  for (const char* yaml : {"", "# nothing\n", "http:\n"}) {
    EXPECT_EQ(read(yaml).host, "127.0.0.1");
  }
}

TEST_F(ConfigurationTest, ValuesTakeUnitsVariablesAndPathsFromTheFilesFolder) {
  ::setenv("CUBIT_TEST_SECRET", "a: #b", 1);
  const server::Configuration read_back = read(
      "\xEF\xBB\xBFhttp: {max_body: 1MB, idle_timeout: 2m, compression: never}\r\nlog: {file: a.log}\r\n"
      "cache: {memcached: [a:1, b:2]}\r\nldap: {url: x, user_base: y, bind_password: "
      "'${CUBIT_TEST_SECRET}!'}\r\n");
  EXPECT_EQ(read_back.http.max_body_bytes, 1 << 20);
  EXPECT_EQ(read_back.http.idle_timeout, 2min);
  EXPECT_EQ(read_back.http.compression, server::Compression::kNever);
  EXPECT_EQ(read_back.log.file, folder_.path() + "/a.log");
  EXPECT_THAT(read_back.queries.memcached, testing::ElementsAre("a:1", "b:2"));
  EXPECT_EQ(read_back.access.ldap.value().bind_password, "a: #b!");
}

TEST_F(ConfigurationTest, ACommentEndsAtAnyKindOfLineEnd) {
  for (const char* yaml : {"# Ours\rhttp:\r  port: 1\r", "# Ours\r\nhttp: # and\r  port: 1\n"}) {
    EXPECT_EQ(read(yaml).http.port, 1);
  }
}

TEST_F(ConfigurationTest, ANoBreakSpaceIsNamed) {
  EXPECT_THAT([&] { read("host:\u00a0localhost\nhttp:\n  port: 1\n"); },
              fails_with(ErrorCode::kInvalidDefinition, "Line 1 has a no-break space"));
}

TEST_F(ConfigurationTest, AMistakeIsRefusedWithItsLine) {
  for (const char* line :
       {"htp: {port: 1}", "http: {prot: 1}", "http: {port: 70000}", "http: {port: [1]}", "http: 7",
        "queries: {memory: 50MB}", "http: {request_timeout: 0}", "log: {level: loud}",
        "queries: {timeout: soon}", "tls: {key: a.pem}", "ldap: {url: '${CUBIT_TEST_UNSET}'}"}) {
    EXPECT_THAT([&] { read(std::string("host: localhost\n") + line); },
                fails_with(ErrorCode::kInvalidDefinition, "server.yaml:2: "))
        << line;
  }
}

}  // namespace
}  // namespace cubit::test
