#include "source/text/profile.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cubit::source {

void Profile::Numbers::add(const std::optional<Numeral>& numeral) {
  if (!numeral) {
    fits = false;
    return;
  }
  codes = codes || numeral->is_code;
  integers = integers && !numeral->has_mark && !numeral->exponent;
  doubles = doubles && numeral->fits_double();
  if (integers && numeral->whole_digits > 18) {
    const std::optional<Int128> value = numeral->scaled(0);
    big_integers = big_integers && value && *value == static_cast<std::int64_t>(*value);
  }
  whole_digits = std::max(whole_digits, numeral->whole_digits + numeral->exponent.value_or(0));
  scale = std::max(scale, static_cast<int>(numeral->fraction.size()) - numeral->exponent.value_or(0));
}

void Profile::Numbers::merge(const Numbers& other) {
  *this = {fits && other.fits,
           codes || other.codes,
           integers && other.integers,
           big_integers && other.big_integers,
           doubles && other.doubles,
           decimals && other.decimals,
           std::max(whole_digits, other.whole_digits),
           std::max(scale, other.scale)};
}

std::optional<Type> Profile::Numbers::type() const {
  constexpr int kMostDigits = 38;
  if (!fits || codes) {
    return std::nullopt;
  }
  if (integers ? big_integers : doubles) {
    return Type{integers ? TypeId::kBigInt : TypeId::kDouble};
  }
  if (!decimals || whole_digits + scale > kMostDigits) {
    return std::nullopt;
  }
  return integers ? Type{TypeId::kHugeInt}
                  : Type{TypeId::kDecimal, kMostDigits, static_cast<std::uint8_t>(scale)};
}

Profile::Profile(std::span<const TimePattern> patterns)
    : patterns_(patterns), fitting_patterns_((1U << patterns.size()) - 1) {}

void Profile::add(std::string_view text, std::string_view file) {
  add_quoted(text, file);
  any_unquoted_ = any_unquoted_ || !means_nothing(trimmed(text));
}

void Profile::add_quoted(std::string_view text, std::string_view file) {
  constexpr std::uint64_t kEnoughStrays = 1000;
  text = trimmed(text);
  any_text_ = any_text_ || !text.empty();
  if (means_nothing(text)) {
    return;
  }
  ++values_;
  booleans_ = booleans_ && (same_name(text, "true") || same_name(text, "false"));
  clocks_ = clocks_ && parse_clock(text).value_or(1) % 1000 == 0;
  if (with_point_.fits || with_comma_.fits) {
    add_number(text, file);
  }
  if (fitting_patterns_ != 0) {
    add_moment(text, file);
  }
  if (with_point_.fits || with_comma_.fits || fitting_patterns_ != 0) {
    ++figures_;
  } else if (values_ - figures_ < kEnoughStrays || figures_ * 2 > values_) {
    count_figure(text);
  }
}

void Profile::count_figure(std::string_view text) {
  const auto is_number = [](std::string_view digits) {
    return parse_numeral(digits, '.') || parse_numeral(digits, ',');
  };
  const auto reads = [&](const TimePattern& pattern) { return parse_moment(text, pattern).has_value(); };
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const bool has_digit = is_digit(text.front()) || is_digit(text.back());
  if (is_number(text) || parse_non_finite(text) ||
      (has_digit && (reads(iso_dates()) || std::ranges::any_of(patterns_, reads)))) {
    ++figures_;
    return;
  }
  if (stray_.empty() || text < stray_) {
    stray_ = text;
  }
  for (const std::string_view unit : {"$", "€", "£", "¥", "%"}) {
    if (has_digit && (text.starts_with(unit) || text.ends_with(unit))) {
      figures_ +=
          is_number(trimmed(text.substr(text.starts_with(unit) ? unit.size() : 0, text.size() - unit.size())))
              ? 1
              : 0;
    }
  }
}

std::optional<std::string> Profile::stray() const {
  return stray_.empty() || figures_ * 4 < values_ * 3 ? std::nullopt : std::optional(excerpt(stray_));
}

void Profile::add_number(std::string_view text, std::string_view file) {
  const std::optional<Numeral> with_point = parse_numeral(text, '.');
  if (!with_point && parse_non_finite(text)) {
    for (Numbers* numbers : {&with_point_, &with_comma_}) {
      numbers->integers = numbers->decimals = false;
    }
    return;
  }
  with_point_.add(with_point);
  const bool plain = with_point && !with_point->has_mark && text.find(',') == std::string_view::npos;
  if (plain || !with_comma_.fits) {
    with_comma_.add(plain ? with_point : std::nullopt);
    return;
  }
  with_comma_.add(parse_numeral(text, ','));
  if (!comma_ && text.find(',') != std::string_view::npos) {
    comma_ = {std::string(text), std::string(file)};
  }
  if (!two_ways_ && with_point_.fits && with_comma_.fits) {
    two_ways_ = {std::string(text), std::string(file)};
  }
}

void Profile::add_moment(std::string_view text, std::string_view file) {
  const std::optional<Moment> iso = parse_moment(text, iso_dates());
  std::optional<Moment> first = iso;
  for (std::uint32_t untried = iso ? 0 : fitting_patterns_; untried != 0; untried &= untried - 1) {
    const int index = std::countr_zero(untried);
    const std::optional<Moment> moment = parse_moment(text, patterns_[index]);
    if (!moment) {
      fitting_patterns_ &= ~(1U << index);
    } else if (!first) {
      first = moment;
    } else if (!two_dates_) {
      two_dates_ = {std::string(text), std::string(file)};
    }
  }
  if (first) {
    has_clock_ = has_clock_ || first->has_clock;
    has_zone_ = has_zone_ || first->offset_minutes;
    has_nanoseconds_ = has_nanoseconds_ || (first->has_clock && first->nanoseconds % 1000 != 0);
  }
}

void Profile::merge(const Profile& other) {
  any_text_ = any_text_ || other.any_text_;
  values_ += other.values_;
  figures_ += other.figures_;
  stray_ = stray_.empty() || other.stray_.empty() ? stray_ + other.stray_ : std::min(stray_, other.stray_);
  any_unquoted_ = any_unquoted_ || other.any_unquoted_;
  booleans_ = booleans_ && other.booleans_;
  clocks_ = clocks_ && other.clocks_;
  with_point_.merge(other.with_point_);
  with_comma_.merge(other.with_comma_);
  comma_ = comma_ ? comma_ : other.comma_;
  two_ways_ = two_ways_ ? two_ways_ : other.two_ways_;
  fitting_patterns_ &= other.fitting_patterns_;
  two_dates_ = two_dates_ ? two_dates_ : other.two_dates_;
  has_clock_ = has_clock_ || other.has_clock_;
  has_zone_ = has_zone_ || other.has_zone_;
  has_nanoseconds_ = has_nanoseconds_ || other.has_nanoseconds_;
}

std::optional<DecimalMark> Profile::evident_mark() const {
  const Numbers& numbers = with_point_.fits ? with_point_ : with_comma_;
  // Dotted groups alone (10.200.100.150) are too often no number to tell anything.
  if (with_point_.fits == with_comma_.fits || numbers.codes || !any_unquoted_ ||
      (with_comma_.fits && !comma_)) {
    return std::nullopt;
  }
  return with_point_.fits ? DecimalMark::kPoint : DecimalMark::kComma;
}

DecimalMark Profile::settle_mark(const std::string& column, DecimalMark mark, const Options& options) const {
  if (options.decimal_mark) {
    return *options.decimal_mark;
  }
  const std::optional<DecimalMark> evident = evident_mark();
  const bool commas_expected = mark == DecimalMark::kUnknown || mark == DecimalMark::kComma;
  if (evident == DecimalMark::kPoint || (evident && commas_expected)) {
    return *evident;
  }
  const bool open = !evident && with_point_.fits && !with_point_.codes;
  const std::optional<Example> doubt = open && mark == DecimalMark::kUnknown ? two_ways_
                                       : evident || (open && mark == DecimalMark::kLikelyPoint)
                                           ? comma_
                                           : std::optional<Example>();
  if (doubt) {
    throw UserError(
        ErrorCode::kBadSource,
        "{}: column '{}' has values like {}, which can be read in more than one way. Set the table's "
        "decimal_separator to '.' or ',', or make the column VARCHAR under 'columns'.",
        doubt->file, column, excerpt(doubt->text));
  }
  return mark;
}

const TimePattern* Profile::settle_dates(const std::string& column) const {
  if (std::popcount(fitting_patterns_) > 1 && two_dates_) {
    throw UserError(
        ErrorCode::kBadSource,
        "{}: column '{}' has dates like {}, and none tells whether the day or the month comes first. Set "
        "the table's date_format to {} or {}.",
        two_dates_->file, column, excerpt(two_dates_->text),
        patterns_[std::countr_zero(fitting_patterns_)].text(),
        patterns_[std::bit_width(fitting_patterns_) - 1].text());
  }
  // With several left, the dates are all ISO.
  return std::has_single_bit(fitting_patterns_) ? &patterns_[std::countr_zero(fitting_patterns_)] : nullptr;
}

Type Profile::moment_type() const {
  return {has_nanoseconds_ ? TypeId::kTimestampNs
          : has_zone_      ? TypeId::kTimestampTz
          : has_clock_     ? TypeId::kTimestamp
                           : TypeId::kDate};
}

Profile::Verdict Profile::decide(const std::string& column, std::optional<Type> declared, DecimalMark mark,
                                 const Options& options) const {
  if (declared) {
    const bool dated = declared->id >= TypeId::kDate && has_text_form(*declared);
    return {*declared, declared->is_numeric() ? settle_mark(column, mark, options) : mark,
            dated ? settle_dates(column) : nullptr};
  }
  if (values_ == 0) {
    return {{TypeId::kVarchar}, mark};
  }
  if (fitting_patterns_ != 0) {
    return {moment_type(), mark, settle_dates(column)};
  }
  if (clocks_ || (booleans_ && any_unquoted_)) {
    return {{clocks_ ? TypeId::kTime : TypeId::kBoolean}, mark};
  }
  if (!any_unquoted_) {
    return {{TypeId::kVarchar}, mark};
  }
  mark = settle_mark(column, mark, options);
  return {(mark == DecimalMark::kComma ? with_comma_ : with_point_).type().value_or(Type{TypeId::kVarchar}),
          mark};
}

std::vector<TimePattern> date_patterns(const Options& options) {
  if (!options.date_patterns.empty()) {
    return options.date_patterns;
  }
  std::vector<TimePattern> patterns;
  for (const char* pattern : {"d/M/yyyy", "M/d/yyyy", "d-M-yyyy", "M-d-yyyy", "d.M.yyyy", "yyyy/M/d",
                              "yyyy.M.d", "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy", "MMM d yyyy"}) {
    patterns.emplace_back(pattern);
  }
  return patterns;
}

}  // namespace cubit::source
