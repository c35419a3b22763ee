#include <numeric>

#include "base/codec/values.hpp"
#include "measure/sums.hpp"

namespace cubit {
namespace {

class FloatSums final : public States {
 public:
  std::unique_ptr<States> make_empty() const override { return make_float_sums(); }
  std::size_t bytes() const override { return sums_.bytes(); }
  void resize(std::size_t groups) override { sums_.resize(groups, 0); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    accumulate(input->values<double>().data(), rows, groups);
  }

  void merge(const States& from, Rows rows, const std::uint32_t* groups) override {
    accumulate(sums_of(from), rows, groups);
  }

  void merge_run(const States& from, std::size_t first, std::size_t count, std::uint32_t group) override {
    sums_[group] += std::reduce(sums_of(from) + first, sums_of(from) + first + count);
  }

  void append(const States& from, Rows rows) override {
    gather(sums_of(from), rows, sums_.extend(rows.size()));
  }

  void repeat(RowCounts times) override {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      sums_[i] *= static_cast<double>(times[i]);
    }
  }

  void store(std::size_t first, RowCounts row_counts, ByteWriter& out) const override {
    pack_values(std::span(sums_.data() + first, row_counts.size()), Order::kAny, out);
  }

  void load(ByteReader& in, std::size_t count, const std::int64_t* /*row_counts*/) override {
    sums_.resize(count);
    unpack_values(in, Order::kAny, std::span<double>(sums_));
  }

  Column finish(Type type) const override {
    Column column(type, sums_.size());
    std::ranges::copy(sums_, column.values<double>().begin());
    return column;
  }

 private:
  static const double* sums_of(const States& states) {
    return static_cast<const FloatSums&>(states).sums_.data();
  }

  void accumulate(const double* values, Rows rows, const std::uint32_t* groups) {
    rows.for_each(
        [=, sums = sums_.data()](std::size_t i, std::size_t row) { sums[groups[i]] += values[row]; });
  }

  Buffer<double> sums_;
};

}  // namespace

std::unique_ptr<States> make_float_sums() { return std::make_unique<FloatSums>(); }

}  // namespace cubit
