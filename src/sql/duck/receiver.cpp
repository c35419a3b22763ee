#include "sql/duck/receiver.hpp"

#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace cubit::sql {
namespace {

class PhysicalSend final : public duckdb::PhysicalOperator {
 public:
  PhysicalSend(duckdb::PhysicalPlan& plan, MakeReceiver make, bool ordered, bool numbered)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, {duckdb::LogicalType::BIGINT}, 0),
        make_(std::move(make)),
        ordered_(ordered),
        numbered_(numbered) {}

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return !ordered_ || numbered_; }
  bool SinkOrderDependent() const override { return ordered_; }

  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return numbered_ ? duckdb::OperatorPartitionInfo::BatchIndex()
                     : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(
      duckdb::ExecutionContext& /*context*/) const override {
    auto thread = duckdb::make_uniq<Thread>();
    thread->receiver = make_();
    return thread;
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    Receiver& receiver = *input.local_state.Cast<Thread>().receiver;
    if (chunk.size() > 0) {
      if (receiver.must_wait(place_of(input.local_state), input.interrupt_state)) {
        return duckdb::SinkResultType::BLOCKED;
      }
      receiver.take(context.client, chunk, place_of(input.local_state));
    }
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*context*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    input.local_state.Cast<Thread>().receiver->finish(place_of(input.local_state));
    return duckdb::SinkCombineResultType::FINISHED;
  }

  bool IsSource() const override { return true; }

  duckdb::SourceResultType GetData(duckdb::ExecutionContext& /*context*/, duckdb::DataChunk& /*chunk*/,
                                   duckdb::OperatorSourceInput& /*input*/) const override {
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  struct Thread final : duckdb::LocalSinkState {
    std::unique_ptr<Receiver> receiver;
  };

  Place place_of(const duckdb::LocalSinkState& thread) const {
    const duckdb::SourcePartitionInfo& batches = thread.partition_info;
    return numbered_ ? Place{batches.batch_index.GetIndex(), batches.min_batch_index.GetIndex()} : Place{};
  }

  MakeReceiver make_;
  bool ordered_;
  bool numbered_;
};

class LogicalSend final : public duckdb::LogicalExtensionOperator {
 public:
  LogicalSend(RowOrder order, MakeReceiver make) : order_(order), make_(std::move(make)) {}

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& context,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    using Planner = duckdb::PhysicalPlanGenerator;
    duckdb::PhysicalOperator& rows = planner.CreatePlan(*children.front());
    const bool ordered = order_ == RowOrder::kKept && Planner::PreserveInsertionOrder(context, rows);
    duckdb::PhysicalOperator& send =
        planner.Make<PhysicalSend>(make_, ordered, ordered && Planner::UseBatchIndex(context, rows));
    send.children.push_back(rows);
    return send;
  }

  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return {{0, 0}}; }

 protected:
  void ResolveTypes() override { types = {duckdb::LogicalType::BIGINT}; }

 private:
  RowOrder order_;
  MakeReceiver make_;
};

}  // namespace

PlanPtr send_rows(PlanPtr rows, RowOrder order, MakeReceiver make) {
  auto send = duckdb::make_uniq<LogicalSend>(order, std::move(make));
  send->children.push_back(std::move(rows));
  return send;
}

}  // namespace cubit::sql
