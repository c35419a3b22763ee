#include "engine/access/access.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <sstream>
#include <thread>

#include "engine/access/accounts.hpp"
#include "engine/access/throttle.hpp"
#include "engine/access/turnstile.hpp"
#include "engine/core.hpp"
#include "engine/serving/query_service.hpp"
#include "engine/serving/saved_queries.hpp"
#include "engine/shop.hpp"

namespace cubit::test {
namespace {

using engine::Access;
using engine::CallerPtr;
using engine::Role;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kPassword = "correct horse";
constexpr const char* kHere = "192.0.2.1";
constexpr const char* kThere = "192.0.2.2";

auto is_refused() { return fails_with(ErrorCode::kUnauthenticated); }

/// Whether `action` comes to be refused within ten seconds.
template <class Action>
bool comes_to_be_refused(Action&& action) {
  for (int tries = 0; tries < 1000; ++tries) {
    try {
      action();
    } catch (const UserError& error) {
      return error.code() == ErrorCode::kUnauthenticated;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

class AccessTest : public ShopTest {
 protected:
  AccessTest() { accounts_.add_user("Ana", {.password = kPassword}); }

  CallerPtr sign_in(const std::string& password = kPassword, const char* peer = kHere) {
    return access_.sign_in("ana", password, peer);
  }

  static engine::AccessOptions quick() { return {.refresh = std::chrono::milliseconds(10)}; }

  Access access_{engine_->core(), quick()};
  engine::Accounts& accounts_ = access_.accounts();
};

TEST_F(AccessTest, TheFirstAdminGetsAMadeUpPasswordOnce) {
  const std::optional<std::string> password = access_.create_first_admin("");
  EXPECT_TRUE(access_.sign_in("ADMIN", password.value_or(""), kHere)->is_system_admin());
  EXPECT_EQ(access_.create_first_admin(""), std::nullopt);
  EXPECT_EQ(access_.create_first_admin("KYLIN"), std::nullopt);
  EXPECT_THAT([&] { access_.sign_in("ADMIN", "KYLIN", kHere); }, is_refused());
}

TEST_F(AccessTest, TheLastSystemAdminStays) {
  access_.create_first_admin("KYLIN");
  EXPECT_THAT([&] { accounts_.remove_user("admin"); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT([&] { accounts_.change_user("admin", {.disabled = true}); }, fails_with(ErrorCode::kConflict));
  EXPECT_THAT([&] { accounts_.set_members("role_admin", {}); }, fails_with(ErrorCode::kConflict));
  accounts_.change_user("ana", {.system_admin = true});
  accounts_.remove_user("admin");
  EXPECT_EQ(access_.create_first_admin(""), std::nullopt);
}

TEST_F(AccessTest, OnlyAVerifiedPasswordIsKnown) {
  EXPECT_EQ(access_.sign_in_if_known("ana", kPassword, kHere), nullptr);
  EXPECT_EQ(sign_in()->name(), "Ana");
  EXPECT_NE(access_.sign_in_if_known("ANA", kPassword, kThere), nullptr);
  for (const char* wrong : {"", "correct hors", "Correct horse"}) {
    EXPECT_THAT([&] { sign_in(wrong); }, is_refused());
    EXPECT_EQ(access_.sign_in_if_known("ana", wrong, kHere), nullptr);
  }
  EXPECT_THAT([&] { access_.sign_in("nobody", kPassword, kHere); }, is_refused());
}

TEST_F(AccessTest, ManyConnectionsCanSignInAtOnce) {
  std::vector<std::future<CallerPtr>> callers(40);
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [&] { return sign_in(); });
  }
  for (auto& caller : callers) {
    EXPECT_EQ(caller.get()->name(), "Ana");
  }
}

TEST_F(AccessTest, GuessingIsSlowedOnlyWhereItComesFrom) {
  const std::string token = accounts_.add_token("ana", "t", {}).secret;
  sign_in();
  for (int guess = 0; guess <= engine::Throttle::kFreeFailures; ++guess) {
    EXPECT_THAT([&] { sign_in(fmt::format("guess {}", guess)); }, is_refused());
  }
  EXPECT_THAT([&] { sign_in("one more"); }, fails_with(ErrorCode::kBusy, "1 s"));
  EXPECT_THAT([&] { sign_in(); }, fails_with(ErrorCode::kBusy));
  EXPECT_NE(sign_in(kPassword, kThere), nullptr);
  EXPECT_NE(sign_in(token), nullptr);
  now_ += engine::Throttle::kFirstWait;
  EXPECT_NE(sign_in(), nullptr);
  EXPECT_THAT([&] { sign_in("one more"); }, is_refused());
  EXPECT_THAT([&] { sign_in("and another"); }, fails_with(ErrorCode::kBusy, "2 s"));
}

TEST_F(AccessTest, AScriptWithAnOldPasswordSlowsNobody) {
  for (int tries = 0; tries < 2 * engine::Throttle::kFreeFailures; ++tries) {
    EXPECT_THAT([&] { sign_in("the old one"); }, is_refused());
  }
  EXPECT_NE(sign_in(), nullptr);
  accounts_.change_user("ana", {.password = "the old one"});
  EXPECT_NE(sign_in("the old one"), nullptr);
}

TEST_F(AccessTest, ANewPasswordEndsWhatTheOldOneOpened) {
  const CallerPtr connected = sign_in();
  const std::string session = access_.open_session(connected);
  const std::string token = accounts_.add_token("ana", "t", {}).secret;
  accounts_.change_user("ana", {.password = "another horse"});
  EXPECT_THAT([&] { sign_in(); }, is_refused());
  EXPECT_THAT([&] { access_.refresh(connected); }, is_refused());
  EXPECT_THAT([&] { access_.resume_session(session); }, is_refused());
  EXPECT_NE(access_.sign_in_with_token(token), nullptr);
}

TEST_F(AccessTest, ATokenEndsWhenItExpiresOrIsRevokedOrItsUserIsDisabled) {
  const std::string brief = accounts_.add_token("ana", "brief", kDay).secret;
  const std::string lasting = accounts_.add_token("ana", "lasting", {}).secret;
  const CallerPtr connected = access_.sign_in_with_token(brief);
  const std::string session = access_.open_session(connected);
  EXPECT_THAT([&] { access_.sign_in("nobody", brief, kHere); }, is_refused());
  now_ += kDay;
  EXPECT_THAT([&] { access_.sign_in_with_token(brief); }, is_refused());
  EXPECT_THAT([&] { access_.refresh(connected); }, is_refused());
  EXPECT_THAT([&] { access_.resume_session(session); }, is_refused());
  accounts_.change_user("ana", {.disabled = true});
  EXPECT_THAT([&] { access_.sign_in_with_token(lasting); }, is_refused());
  accounts_.change_user("ana", {.disabled = false});
  EXPECT_NE(access_.sign_in_with_token(lasting), nullptr);
  accounts_.remove_token("ana", "lasting");
  EXPECT_THAT([&] { access_.sign_in_with_token(lasting); }, is_refused());
}

TEST_F(AccessTest, ASessionLastsWhileItIsUsedOnAnyNode) {
  engine::Engine other_engine(options_);
  Access other(other_engine.core(), quick());
  const std::string session = access_.open_session(sign_in());
  for (Access* node : {&other, &other, &access_}) {
    now_ += kDay / 4;
    EXPECT_EQ(node->resume_session(session)->name(), "Ana");
  }
  now_ += kDay / 2;
  EXPECT_THAT([&] { other.resume_session(session); }, is_refused());

  const std::string closed = access_.open_session(sign_in());
  other.resume_session(closed);
  access_.close_session(closed);
  EXPECT_THAT([&] { access_.resume_session(closed); }, is_refused());
  EXPECT_TRUE(comes_to_be_refused([&] { other.resume_session(closed); }));
}

TEST_F(AccessTest, AnotherProcessChangesWhatAnOpenConnectionMayDo) {
  build_daily(1);
  const CallerPtr connected = sign_in();
  engine::Engine other_engine(options_);
  engine::Accounts other(other_engine.core());
  other.grant("shop", {"ana"}, Role::kQuery);
  other.grant("SHOP", {"all_users", true}, Role::kOperation);
  other.add_user("bo", {.password = kPassword});
  EXPECT_EQ(access_.sign_in("bo", kPassword, kHere)->role_in("shop"), Role::kOperation);
  EXPECT_EQ(access_.refresh(connected)->role_in("Shop"), Role::kOperation);
  other.change_user("ana", {.disabled = true});
  EXPECT_TRUE(comes_to_be_refused([&] { access_.refresh(connected); }));
}

TEST_F(AccessTest, ANewUserInheritsNothingFromARemovedNamesake) {
  build_daily(1);
  accounts_.grant("shop", {"ana"}, Role::kProjectAdmin);
  const CallerPtr before = sign_in();
  engine::Core& core = engine_->core();
  engine::SavedQueries(core, *before).save({.project = "shop", .name = "mine", .sql = kTotal});
  answer(kTotal, {.caller = before});
  accounts_.remove_user("ana");
  now_ += 1;
  accounts_.add_user("Ana", {.password = kPassword});
  EXPECT_EQ(sign_in()->role_in("shop"), Role::kNone);
  EXPECT_THAT([&] { access_.refresh(before); }, is_refused());

  accounts_.grant("shop", {"ana"}, Role::kQuery);
  EXPECT_TRUE(engine::SavedQueries(core, *sign_in()).list("").empty());
  EXPECT_TRUE(core.queries().history({}, sign_in().get()).empty());
  EXPECT_EQ(core.queries().history({}, nullptr).size(), 1);
}

TEST_F(AccessTest, TheMetastoreHoldsNoSecretAndABackupCarriesTheUsers) {
  build_daily(1);
  const std::string token = accounts_.add_token("ana", "t", {}).secret;
  const std::string session = access_.open_session(sign_in());
  engine_->backup(folder_.file("saved"), control_);
  for (const std::string& home : {options_.home, folder_.file("saved")}) {
    std::stringstream bytes;
    bytes << std::ifstream(home + "/metastore.db").rdbuf();
    EXPECT_THAT(bytes.str(), testing::AllOf(HasSubstr("$argon2id$"), Not(HasSubstr(kPassword)),
                                            Not(HasSubstr(token)), Not(HasSubstr(session))));
    EXPECT_EQ(
        std::filesystem::status(home + "/metastore.db").permissions() & std::filesystem::perms::others_all,
        std::filesystem::perms::none);
  }
  engine::Engine restored({.home = folder_.file("saved")});
  EXPECT_NE(Access(restored.core()).sign_in_with_token(token), nullptr);
}

TEST_F(AccessTest, BadNamesAndPasswordsAreRefused) {
  for (const char* name : {"", " ana", "a:b", "a/b", "a\nb", "caf\xE9"}) {
    EXPECT_THAT([&] { accounts_.add_user(name, {}, /*ldap=*/true); }, fails_with(ErrorCode::kInvalidArgument))
        << name;
  }
  EXPECT_THAT([&] { accounts_.add_user("bo", {.password = "short"}); },
              fails_with(ErrorCode::kInvalidArgument));
  EXPECT_THAT([&] { accounts_.add_user("ANA", {.password = kPassword}); }, fails_with(ErrorCode::kConflict));
}

TEST_F(AccessTest, AnUnknownUserGetsASteadyScramChallenge) {
  const engine::ScramChallenge real = access_.scram_challenge("ana");
  const engine::ScramChallenge made_up = access_.scram_challenge("nobody");
  EXPECT_EQ(made_up.salt, Access(engine_->core()).scram_challenge("NOBODY").salt);
  EXPECT_EQ(std::pair(made_up.salt.size(), made_up.iterations), std::pair(real.salt.size(), real.iterations));
  EXPECT_THAT([&] { access_.sign_in_with_scram("nobody", "message", std::string(32, 'x'), kHere); },
              is_refused());
}

TEST(ScramTest, TheExchangeOfRfc7677IsAccepted) {
  const std::string nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  const std::string message =
      "n=user,r=rOprNGfwEbeRWgbNEkqO,r=" + nonce + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r=" + nonce;
  const engine::ScramKeys keys = engine::make_scram_keys("pencil", "5b6d99689d12358eeca04b141236fa81", 4096);
  const std::string proof =
      engine::bytes_of_hex("747cdb65aa56224e2352137e52d7bdcad6a0f738df30782caa69a2cfb0277554");
  EXPECT_EQ(engine::check_scram_proof(keys, message, proof),
            engine::bytes_of_hex("eabae24d1062db75a9451ff0b6ea7e98c8546549ff741e672d3251b2397de46e"));
  EXPECT_EQ(engine::check_scram_proof(keys, message + ' ', proof), std::nullopt);
}

TEST(TurnstileTest, ThoseWhoCannotWaitAreRefusedAtOnce) {
  engine::Turnstile turnstile(1, 0);
  turnstile.pass([&] { EXPECT_THAT([&] { turnstile.pass([] {}); }, fails_with(ErrorCode::kBusy)); });
  EXPECT_EQ(turnstile.pass([] { return 1; }), 1);
}

}  // namespace
}  // namespace cubit::test
