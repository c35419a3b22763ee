#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/text/value.hpp"
#include "source/files/options.hpp"

namespace cubit::source {

/// Works out a column's type from all of its texts, by striking out the readings that one of them breaks.
class Profile {
 public:
  /// Dates may be in any of `patterns`, which must outlive the profile.
  explicit Profile(std::span<const TimePattern> patterns);

  void add(std::string_view text, std::string_view file);

  /// Adds a JSON string, which is text or a date even if it has only digits.
  void add_quoted(std::string_view text, std::string_view file);

  void merge(const Profile& other);

  /// Whether every text was empty.
  bool is_blank() const { return !any_text_; }

  /// If at least three in four values are numbers or dates, or numbers with a unit: one that is not.
  std::optional<std::string> stray() const;

  /// The decimal mark, if the values are numbers under one but not the other.
  std::optional<DecimalMark> evident_mark() const;

  struct Verdict {
    Type type;
    DecimalMark mark;
    const TimePattern* dates = nullptr;
  };

  /// `mark` is what the rest of the table suggests. Throws UserError(kBadSource), naming the option that
  /// settles it, if the values can be read in two ways.
  Verdict decide(const std::string& column, std::optional<Type> declared, DecimalMark mark,
                 const Options& options) const;

 private:
  struct Example {
    std::string text;
    std::string file;
  };

  /// The values as numbers with one decimal mark.
  struct Numbers {
    void add(const std::optional<Numeral>& numeral);
    void merge(const Numbers& other);
    std::optional<Type> type() const;

    bool fits = true;
    bool codes = false;
    bool integers = true;
    bool big_integers = true;
    bool doubles = true;
    bool decimals = true;
    int whole_digits = 0;
    int scale = 0;
  };

  void count_figure(std::string_view text);
  void add_number(std::string_view text, std::string_view file);
  void add_moment(std::string_view text, std::string_view file);
  DecimalMark settle_mark(const std::string& column, DecimalMark mark, const Options& options) const;
  const TimePattern* settle_dates(const std::string& column) const;
  Type moment_type() const;

  std::span<const TimePattern> patterns_;
  bool any_text_ = false;
  bool any_unquoted_ = false;
  bool booleans_ = true;
  bool clocks_ = true;

  std::uint64_t values_ = 0;
  std::uint64_t figures_ = 0;
  std::string stray_;  ///< The least, so that it is the same on every run.

  Numbers with_point_;
  Numbers with_comma_;
  std::optional<Example> comma_;     ///< A number with a comma.
  std::optional<Example> two_ways_;  ///< A number that the two marks read differently.

  std::uint32_t fitting_patterns_;    ///< A bit for each pattern.
  std::optional<Example> two_dates_;  ///< A date that two patterns read.
  bool has_clock_ = false;
  bool has_zone_ = false;
  bool has_nanoseconds_ = false;
};

/// The patterns to try: the user's, or else those that people usually write.
std::vector<TimePattern> date_patterns(const Options& options);

}  // namespace cubit::source
