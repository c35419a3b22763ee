#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "build/aggregate/generation.hpp"
#include "build/locking.hpp"
#include "cells/ranking.hpp"

/// What the tables of both kinds of Generation share.
namespace cubit::build {

/// The states of a table's cells, and the inputs of the rows that queue for them.
class TableStates {
 public:
  explicit TableStates(const Shape& shape) : shape_(shape), cells_(KeyLayout(), shape.states) {
    for (const Type type : shape.input_types) {
      queued_.emplace_back(type);
    }
  }

  /// Adds each row to its group, one of `group_count`, and gives the bytes by which the states grew.
  std::size_t add(std::span<const Column> inputs, std::span<const std::uint32_t> groups,
                  std::size_t group_count) {
    const std::size_t old_bytes = cells_.bytes();
    for (std::size_t state = 0; state < cells_.states.size(); ++state) {
      const std::optional<std::size_t> input = shape_.state_inputs[state];
      cells_.states[state]->resize(group_count);
      cells_.states[state]->add(input ? &inputs[*input] : nullptr, Rows::range(0, groups.size()),
                                groups.data());
    }
    return cells_.bytes() - old_bytes;
  }

  void queue(std::span<const Column> inputs, Rows rows) {
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      queued_[input].append(inputs[input], rows);
    }
  }

  std::size_t add_queued(std::span<const std::uint32_t> groups, std::size_t group_count) {
    const std::size_t growth = add(queued_, groups, group_count);
    std::ranges::for_each(queued_, &Column::clear);
    return growth;
  }

  /// The states, without keys.
  CellChunk& cells() { return cells_; }

  /// Held while the table is used as a shared partition.
  std::mutex mutex;

 private:
  const Shape& shape_;
  CellChunk cells_;
  std::vector<Column> queued_;
};

/// Hands each partition, a table, its rows through `queue(table, rows)`, and sums what that gives.
template <class Table, class Queue>
std::size_t distribute(std::span<const std::uint32_t> partition_of,
                       const std::vector<std::unique_ptr<Table>>& partitions, Queue queue) {
  std::vector<std::uint32_t> bounds;
  const Buffer<std::uint32_t> order = order_by_bucket(partition_of, partitions.size(), bounds);
  std::size_t growth = 0;
  visit_unlocked_first(
      partitions.size(),
      [&](std::size_t i) { return bounds[i] == bounds[i + 1] ? nullptr : &partitions[i]->states.mutex; },
      [&](std::size_t i) {
        growth += queue(*partitions[i], Rows::list(order).slice(bounds[i], bounds[i + 1] - bounds[i]));
      });
  return growth;
}

/// Appends `finish(table)` of each table, in parallel, freeing each as it goes.
template <class Table, class Finish>
void finish_tables(std::vector<std::unique_ptr<Table>>& tables, std::vector<CellChunk>& chunks,
                   Control& control, Finish finish) {
  const std::size_t first = chunks.size();
  chunks.resize(first + tables.size());
  parallel_for(tables.size(), [&](std::size_t i) {
    control.check();
    chunks[first + i] = finish(*tables[i]);
    tables[i].reset();
  });
}

}  // namespace cubit::build
