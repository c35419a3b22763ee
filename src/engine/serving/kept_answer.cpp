#include "engine/serving/kept_answer.hpp"

#include "base/codec/columns.hpp"

namespace cubit::engine {
namespace {

/// Each of these two takes the members that `members` lists, so that one list serves both ways.
struct Writing {
  void operator()(const std::string& text) { out.text(text); }
  void operator()(std::uint64_t number) { out.number(number); }
  void operator()(Route route) { out.number(static_cast<std::uint8_t>(route)); }
  void operator()(Type type) { write_type(type, out); }
  void operator()(const Column& column) { write_column(column, out); }
  void size_of(const auto& list) { out.number(list.size()); }

  ByteWriter& out;
};

struct Reading {
  void operator()(std::string& text) { text = in.text(); }
  void operator()(std::uint64_t& number) { number = in.number(); }
  void operator()(Route& route) { route = static_cast<Route>(in.number()); }
  void operator()(Type& type) { type = read_type(in); }
  void operator()(Column& column) { column = read_column(in); }
  void size_of(auto& list) { list.resize(in.length()); }

  ByteReader in;
};

template <class Archive, class Answer>
void members(Archive& archive, Answer& answer) {
  const auto all = [&](auto&... values) { (archive(values), ...); };
  const auto each = [&](auto& list, const auto& visit) {
    archive.size_of(list);
    for (auto& element : list) {
      visit(element);
    }
  };
  for (auto* inputs : {&answer.signature.tables, &answer.signature.cubes}) {
    each(*inputs, [&](auto& input) { all(input.name, input.state); });
  }
  each(answer.signature.segments, all);
  all(answer.signature.day, answer.report.route, answer.report.rows);
  each(answer.report.warnings, all);
  each(answer.report.aggregations, [&](auto& plan) {
    all(plan.cube, plan.segments_skipped, plan.use.cube, plan.use.grouped, plan.use.equal, plan.use.ranged);
    each(plan.cuboids, [&](auto& read) {
      each(read.dimensions, all);
      all(read.segments, read.cells, read.cells_read);
    });
    each(plan.obstacles, [&](auto& obstacle) { all(obstacle.cube, obstacle.reason, obstacle.remedy); });
  });
  each(answer.columns, [&](auto& column) { all(column.name, column.type, column.type_name); });
  each(answer.batches, [&](auto& batch) { each(batch, all); });
}

}  // namespace

query::ResultStore::Bytes KeptAnswer::to_bytes() const {
  const auto bytes = std::make_shared<ByteWriter>();
  Writing archive{*bytes};
  members(archive, *this);
  return bytes;
}

KeptAnswer KeptAnswer::from_bytes(const ByteWriter& bytes) {
  KeptAnswer answer;
  Reading archive{ByteReader(bytes.bytes())};
  members(archive, answer);
  return answer;
}

void KeptAnswer::deliver(sql::ResultSink& sink) {
  sink.begin(columns);
  for (std::vector<Column>& batch : std::exchange(batches, {})) {
    sink.add(std::move(batch));
  }
}

}  // namespace cubit::engine
