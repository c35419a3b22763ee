#include "query/scan/filter_codes.hpp"

#include "base/simd/kernels.hpp"
#include "query/scan/text_tests.hpp"
#include "storage/dictionary_search.hpp"

namespace cubit::query {
namespace {

using Kind = sql::Expr::Kind;

std::vector<CodeRange> ranges_of(std::span<const std::uint32_t> codes) {
  std::vector<CodeRange> ranges;
  for (const std::uint32_t code : codes) {
    if (ranges.empty() || ranges.back().end != code) {
      ranges.push_back({code, code});
    }
    ++ranges.back().end;
  }
  return ranges;
}

/// Values in order, NULL last: those of the dictionary itself, or the results of an expression over them.
class Sorted {
 public:
  explicit Sorted(const storage::Dictionary& dictionary) : dictionary_(&dictionary) {}
  explicit Sorted(std::shared_ptr<const Ranking<Column>> mapped) : mapped_(std::move(mapped)) {}

  std::uint32_t size() const { return mapped_ ? mapped_->distinct.size() : dictionary_->size(); }

  std::uint32_t value_count() const {
    return mapped_ ? size() - (size() > 0 && mapped_->distinct.is_null(size() - 1) ? 1 : 0)
                   : dictionary_->value_count();
  }

  /// The places of the values that equal `value`, or where they would be.
  CodeRange equal_range(const Value& value) const {
    if (!mapped_) {
      return {dictionary_->lower_bound(value), dictionary_->upper_bound(value)};
    }
    return with_layout(mapped_->distinct.type().layout(), [&]<class T>() {
      const auto values = mapped_->distinct.values<T>().first(value_count());
      const auto [first, end] =
          std::equal_range(values.begin(), values.end(), value_as<T>(value), sql_less<T>);
      return CodeRange{static_cast<std::uint32_t>(first - values.begin()),
                       static_cast<std::uint32_t>(end - values.begin())};
    });
  }

  std::vector<CodeRange> places_of(std::span<const Value* const> values) const {
    if (!mapped_) {
      Buffer<std::uint32_t> codes = storage::find_all(*dictionary_, values);
      simd::kernels().sort_u32(codes.data(), codes.size());
      return ranges_of(codes);
    }
    std::vector<CodeRange> places;
    for (const Value* value : values) {
      places.push_back(equal_range(*value));
    }
    return places;
  }

  /// The dictionary's codes that give the values at `places`.
  CodeSet codes(CodeSet places) const { return mapped_ ? places.sources(mapped_->ranks) : std::move(places); }

 private:
  const storage::Dictionary* dictionary_ = nullptr;
  std::shared_ptr<const Ranking<Column>> mapped_;
};

/// SQL has three truth values, so the codes for which a test is false are found apart from those for which
/// it is true: each method gives those for which it has the value `truth`.
class FilterCodes {
 public:
  FilterCodes(const CellExpr& filter, const storage::Dictionary& dictionary, const ScanContext& context)
      : filter_(filter), dictionary_(dictionary), context_(context) {}

  CodeSet where(const sql::Expr& test, bool truth) const {
    if (std::optional<CodeSet> codes = filter_.is_dimension(test) ? std::nullopt : by_search(test, truth)) {
      return std::move(*codes);
    }
    const Sorted results = sorted(test);
    return results.codes(CodeSet({results.equal_range(std::int64_t{truth ? 1 : 0})}));
  }

 private:
  Sorted sorted(const sql::Expr& node) const {
    return filter_.is_dimension(node) ? Sorted(dictionary_)
                                      : Sorted(ValueList(dictionary_).map(filter_, node, context_));
  }

  /// Values of other types arrive as text, which does not compare as they do.
  static bool is_searchable(const sql::Expr& subject) { return subject.type.id != TypeId::kOther; }

  static bool is_constant_for(const sql::Expr& constant, const sql::Expr& subject) {
    return constant.kind == Kind::kConstant && constant.type == subject.type && !constant.is_null();
  }

  std::optional<CodeSet> by_search(const sql::Expr& test, bool truth) const {
    if (test.arguments.empty() || !is_searchable(*test.arguments.front())) {
      return std::nullopt;
    }
    switch (test.kind) {
      case Kind::kNot:
        return where(*test.arguments.front(), !truth);
      case Kind::kAnd:
        return truth ? where_all(test, true) : where_any(test, false);
      case Kind::kOr:
        return truth ? where_any(test, true) : where_all(test, false);
      case Kind::kIsNull:
        return where_null(*test.arguments.front(), truth);
      case Kind::kIsNotNull:
        return where_null(*test.arguments.front(), !truth);
      case Kind::kCompare:
        return where_compared(test, truth);
      case Kind::kIn:
        return where_in(test, truth);
      case Kind::kCall:
        return where_text(test, truth);
      default:
        return std::nullopt;
    }
  }

  CodeSet where_all(const sql::Expr& test, bool truth) const {
    CodeSet codes({{0, dictionary_.size()}});
    for (const sql::ExprPtr& part : test.arguments) {
      codes = codes.intersect(where(*part, truth));
    }
    return codes;
  }

  CodeSet where_any(const sql::Expr& test, bool truth) const {
    std::vector<CodeRange> ranges;
    for (const sql::ExprPtr& part : test.arguments) {
      std::ranges::copy(where(*part, truth).ranges(), std::back_inserter(ranges));
    }
    return CodeSet(std::move(ranges));
  }

  CodeSet where_null(const sql::Expr& subject, bool null) const {
    const Sorted values = sorted(subject);
    return values.codes(CodeSet(
        {null ? CodeRange{values.value_count(), values.size()} : CodeRange{0, values.value_count()}}));
  }

  /// For a test that is true at `places`, false at other values, and NULL for NULL.
  static CodeSet where_placed(const Sorted& values, std::vector<CodeRange> places, bool truth) {
    CodeSet passing(std::move(places));
    return values.codes(truth ? std::move(passing) : passing.complement(values.value_count()));
  }

  std::optional<CodeSet> where_compared(const sql::Expr& test, bool truth) const {
    const bool flipped = test.arguments[0]->kind == Kind::kConstant;
    const sql::Expr& subject = *test.arguments[flipped ? 1 : 0];
    const sql::Expr& constant = *test.arguments[flipped ? 0 : 1];
    const std::string& comparison = test.name;
    if (!is_constant_for(constant, subject) || comparison.size() > 2) {
      return std::nullopt;
    }
    const Sorted values = sorted(subject);
    const CodeRange equal = values.equal_range(constant.value);
    std::vector<CodeRange> places;
    if (comparison.find(flipped ? '>' : '<') != std::string::npos) {
      places.push_back({0, equal.first});
    }
    if (comparison.find('=') != std::string::npos) {
      places.push_back(equal);
    }
    if (comparison.find(flipped ? '<' : '>') != std::string::npos) {
      places.push_back({equal.end, values.value_count()});
    }
    return where_placed(values, std::move(places), truth);
  }

  std::optional<CodeSet> where_in(const sql::Expr& test, bool truth) const {
    const sql::Expr& subject = *test.arguments.front();
    const auto list = std::span(test.arguments).subspan(1);
    if (!std::ranges::all_of(list,
                             [&](const sql::ExprPtr& item) { return is_constant_for(*item, subject); })) {
      return std::nullopt;
    }
    std::vector<const Value*> wanted;
    for (const sql::ExprPtr& item : list) {
      wanted.push_back(&item->value);
    }
    const Sorted values = sorted(subject);
    return where_placed(values, values.places_of(wanted), truth);
  }

  std::optional<CodeSet> where_text(const sql::Expr& test, bool truth) const {
    const std::optional<TextTest> text = text_test_of(test);
    const sql::Expr& subject = *test.arguments.front();
    if (text && text->form == TextTest::Form::kPrefix) {
      const Sorted values = sorted(subject);
      // No byte of UTF-8 is 0xff.
      const CodeRange places{values.equal_range(text->piece).first,
                             values.equal_range(text->piece + '\xff').first};
      return where_placed(values, {places}, truth != text->negated);
    }
    if (!text || !filter_.is_dimension(subject)) {
      return std::nullopt;
    }
    Buffer<std::uint32_t> codes = storage::find_containing(dictionary_, text->piece);
    if (text->form == TextTest::Form::kMore) {
      keep_where(test, !text->negated, codes);
    }
    return where_placed(Sorted(dictionary_), ranges_of(codes), truth != text->negated);
  }

  void keep_where(const sql::Expr& test, bool truth, Buffer<std::uint32_t>& codes) const {
    LeafValues values(context_, codes.size(), [&](std::size_t /*dimension*/) {
      return ValueList(dictionary_).decode(Rows::list(codes));
    });
    std::size_t kept = 0;
    const std::span<const std::int64_t> results = values.evaluate(filter_, test).values<std::int64_t>();
    for (std::size_t i = 0; i < results.size(); ++i) {
      codes[kept] = codes[i];
      kept += (results[i] != 0) == truth ? 1 : 0;
    }
    codes.resize(kept);
  }

  const CellExpr& filter_;
  const storage::Dictionary& dictionary_;
  const ScanContext& context_;
};

}  // namespace

CodeSet passing_codes(const CellExpr& filter, const storage::Dictionary& dictionary,
                      const ScanContext& context) {
  return FilterCodes(filter, dictionary, context).where(*filter.expr, true);
}

}  // namespace cubit::query
