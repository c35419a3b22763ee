#include "engine/streams/stream.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "support/errors.hpp"
#include "support/random.hpp"
#include "support/test_home.hpp"

namespace cubit::engine {
namespace {

TEST(StreamOffsetsTest, PiecesOfABacklogTileItAndJoinIntoIt) {
  test::Random random(6);
  for (int trial = 0; trial < 200; ++trial) {
    const StreamRecord origin = origin_at({{0, random.below(50)}, {1, random.below(50)}});
    const source::Offsets ends = {{0, random.below(500)}, {1, random.below(500)}, {2, random.between(1, 9)}};
    std::vector<StreamSegment> pieces;
    for (StreamRecord reached = origin; source::length_of(spans_after(reached, ends)) > 0;) {
      reached.spans = first_part(spans_after(reached, ends), 40);
      EXPECT_LE(source::length_of(reached.spans), 43);
      pieces.push_back({nullptr, reached});
    }
    EXPECT_EQ(joined(pieces).spans, spans_after(origin, ends));
  }
}

TEST(StreamOffsetsTest, ADayOfOneSecondBuildsLeavesTensOfSegments) {
  test::Random random(6);
  std::deque<catalog::SegmentRecord> files;
  std::vector<StreamSegment> segments;
  std::uint64_t built = 0;
  std::uint64_t rewritten = 0;
  std::size_t most = 0;
  for (std::int64_t second = 0; second < 86'400; ++second) {
    const std::uint64_t bytes = random.percent(1) ? 5'000'000 : random.between(1000, 100'000);
    segments.push_back(
        {&files.emplace_back(catalog::SegmentRecord{.range = {second, second + 1}, .bytes = bytes})});
    built += bytes;
    // The merges lag behind, as they do on a thread of their own.
    for (std::span<const StreamSegment> parts;
         second % 8 == 0 && !(parts = next_size_merge(segments, "", kOpenEnd)).empty();) {
      catalog::SegmentRecord& merged = files.emplace_back();
      merged.range = parts.front().segment->range.hull(parts.back().segment->range);
      for (const StreamSegment& part : parts) {
        merged.bytes += part.segment->bytes;
      }
      rewritten += merged.bytes;
      const auto first = segments.begin() + (parts.data() - segments.data());
      *segments.erase(first, first + std::ssize(parts) - 1) = {&merged};
    }
    most = std::max(most, segments.size());
  }
  EXPECT_LT(most, 50);
  EXPECT_LT(rewritten, built * 12);
}

TEST(StreamDefinitionsTest, WhatDoesNotFitAStreamIsRefusedWithoutABroker) {
  test::TestHome home;
  home.folder().write("shops.csv", "id\n1\n");
  home.apply(R"(
sources: {bus: {kafka: "${NOT_SET}"}}
tables:
  checks: {source: bus, topic: payments, columns: {shop: BIGINT}, transform: "SELECT id FROM messages JOIN shops ON shop = id"}
  shops: {path: shops.csv}
models: {checked: {fact: checks}, plain: {fact: shops}}
cubes: {live: {model: checked, dimensions: [id], interval: 1s, retention: 7d}})");
  for (const auto& [yaml, cause] : std::vector<std::pair<std::string, std::string>>{
           {"cubes: {c: {model: plain, dimensions: [id], interval: 1s}}", "'schedule'"},
           {"cubes: {c: {model: checked, dimensions: [id], freeze_after: 1d}}", "offsets"},
           {"models: {m: {fact: shops, joins: [{table: checks, condition: checks.id = shops.id}]}}",
            "fact table"},
           {"tables: {t: {source: bus, columns: {a: INTEGER}}}", "'topic'"},
           {"tables: {t: {source: bus, topic: t, columns: {a: INTEGER}, delimiter: ';'}}",
            "parser: delimited"},
           {"tables: {t: {source: bus, topic: t, columns: {a: INTEGER}, max_bad_messages: 5}}", "100%"}}) {
    EXPECT_THAT([&] { home.apply(yaml); }, test::fails_with(ErrorCode::kInvalidDefinition, cause)) << yaml;
  }
  EXPECT_THAT([&] { home.build({"live"}); }, test::fails_with(ErrorCode::kBadSource, "NOT_SET"));
}

}  // namespace
}  // namespace cubit::engine
