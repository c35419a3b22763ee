#include "sql/duck/metering.hpp"

#include <duckdb/common/local_file_system.hpp>
#include <duckdb/common/virtual_file_system.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <forward_list>
#include <mutex>
#include <shared_mutex>

namespace cubit::sql {
namespace {

using duckdb::Allocator;
using duckdb::data_ptr_t;
using duckdb::idx_t;

/// Only where DuckDB has an allocator of its own, which alone reports a decay delay.
void count_memory(idx_t old_size, idx_t size) {
  static const bool kBypassesMalloc = Allocator::DecayDelay().IsValid();
  if (kBypassesMalloc) {
    Meter::count_memory(static_cast<std::int64_t>(size) - static_cast<std::int64_t>(old_size));
  }
}

duckdb::unique_ptr<Allocator> metered_allocator() {
  return duckdb::make_uniq<Allocator>(
      [](duckdb::PrivateAllocatorData* data, idx_t size) {
        Meter::before_allocating(size);
        count_memory(0, size);
        return Allocator::DefaultAllocate(data, size);
      },
      [](duckdb::PrivateAllocatorData* data, data_ptr_t memory, idx_t size) {
        count_memory(size, 0);
        Allocator::DefaultFree(data, memory, size);
      },
      [](duckdb::PrivateAllocatorData* data, data_ptr_t memory, idx_t old_size, idx_t size) {
        Meter::before_allocating(size - std::min(size, old_size));
        count_memory(old_size, size);
        return Allocator::DefaultReallocate(data, memory, old_size, size);
      },
      nullptr);
}

class MeteredFiles final : public duckdb::LocalFileSystem {
 public:
  void Read(duckdb::FileHandle& file, void* buffer, std::int64_t size, idx_t position) override {
    count(file, size);
    LocalFileSystem::Read(file, buffer, size, position);
  }

  std::int64_t Read(duckdb::FileHandle& file, void* buffer, std::int64_t size) override {
    const std::int64_t got = LocalFileSystem::Read(file, buffer, size);
    count(file, got);
    return got;
  }

 private:
  /// What a query reads back after spilling it is not the source's.
  static void count(const duckdb::FileHandle& file, std::int64_t size) {
    if (Meter::current() != nullptr && file.path.find("/duckdb_temp_") == std::string::npos) {
      Meter::count_read(static_cast<std::uint64_t>(size));
    }
  }
};

}  // namespace

void meter_instance(duckdb::DBConfig& config) {
  // The one that it replaces stays alive, as memory from it may be freed later.
  static const duckdb::shared_ptr<Allocator> kReplaced = std::exchange(
      Allocator::DefaultAllocatorReference(), duckdb::shared_ptr<Allocator>(metered_allocator()));
  config.allocator = metered_allocator();
  config.file_system = duckdb::make_uniq<duckdb::VirtualFileSystem>(duckdb::make_uniq<MeteredFiles>());
}

/// A task may outlast its query by a moment, so the query waits for the scopes of its tasks to end.
struct MeteredTasks::Hooks final : duckdb::ClientContextState {
  struct Task {
    explicit Task(Hooks& hooks) : lock(hooks.tasks), scope(hooks.meter) {}

    std::shared_lock<std::shared_mutex> lock;
    Meter::Scope scope;
  };

  void OnTaskStart(duckdb::ClientContext& /*context*/) override { running.emplace_front(*this); }

  void OnTaskStop(duckdb::ClientContext& /*context*/) override {
    if (!running.empty()) {
      running.pop_front();
    }
  }

  void work_for(Meter* next) {
    const std::scoped_lock lock(tasks);
    meter = next;
  }

  static inline thread_local std::forward_list<Task> running;
  std::shared_mutex tasks;
  Meter* meter = nullptr;
};

MeteredTasks::MeteredTasks(duckdb::ClientContext& context) {
  if (Meter::current() != nullptr) {
    hooks_ = context.registered_state->GetOrCreate<Hooks>("cubit_meter");
    hooks_->work_for(Meter::current());
  }
}

MeteredTasks::~MeteredTasks() {
  if (hooks_) {
    hooks_->work_for(nullptr);
  }
}

}  // namespace cubit::sql
