#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "build/distinct/numbering.hpp"
#include "build/shape.hpp"
#include "cells/cells.hpp"

namespace cubit::build {

/// The global dictionaries of one build, by index into Shape::inputs.
using GlobalDictionaries = std::map<std::size_t, GlobalDictionary>;
GlobalDictionaries open_dictionaries(const Shape& shape, DictionaryStore& store);

/// Makes the inputs of one run's states from the scanned arguments of its measures.
class Inputs {
 public:
  Inputs(const Shape& shape, GlobalDictionaries& dictionaries);

  /// What one scanning thread keeps.
  class Thread {
   public:
    explicit Thread(Inputs& shared);

    /// For each of Shape::arguments, the values of the rows in hand.
    std::vector<Column> arguments;

    /// Empties `arguments` into `inputs`, which has an empty column for each of Shape::inputs.
    void make(std::span<Column> inputs);

   private:
    const Shape& shape_;
    std::map<std::size_t, Numbering::Client> numberers_;
  };

  std::size_t bytes() const;

  /// Call it once no thread is left, and then `renumber` on all that was aggregated.
  void commit_ids(Control& control);
  Cells renumber(Cells cells) const;

 private:
  const Shape& shape_;
  std::map<std::size_t, Numbering> numberings_;
};

}  // namespace cubit::build
