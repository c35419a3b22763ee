#pragma once

#include "build/distinct/global_dictionary.hpp"

namespace cubit::build {

/// Turns the values of one run into ids for exact distinct counts: provisional ones while rows are read, and
/// those of the global dictionary once they all have been.
class Numbering {
 public:
  Numbering(GlobalDictionary& dictionary, Type type) : dictionary_(dictionary), encoder_(type) {}

  std::size_t bytes() const { return encoder_ ? encoder_->bytes() : 0; }

  /// One thread's way in.
  class Client {
   public:
    explicit Client(Numbering& shared) : shared_(shared), encoder_(*shared.encoder_) {}

    /// Makes `ids`, a BIGINT column, the provisional ids of `values`, NULL where those are.
    void number(const Column& values, Column& ids);

   private:
    void encode(const Column& values, Rows rows, std::int64_t* ids);

    Numbering& shared_;
    SharedEncoder::Client encoder_;
  };

  /// Finds the final ids, and frees the values. No client may be used afterwards.
  void commit(Control& control);

  /// After `commit`: replaces the provisional ids in sets of them.
  void renumber(std::unique_ptr<States>& sets) const;

 private:
  GlobalDictionary& dictionary_;
  std::optional<SharedEncoder> encoder_;
  Buffer<std::uint32_t> final_ids_;  ///< Empty if they equal the provisional ones.
};

}  // namespace cubit::build
