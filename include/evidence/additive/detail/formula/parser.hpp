#pragma once

#include <evidence/additive/detail/formula/checks.hpp>
#include <evidence/additive/term.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

namespace evidence::detail {

inline constexpr std::size_t max_formula_bytes = 100'000;

/// The candidate that the fewest edits turn into `word`, letter case aside (Levenshtein's
/// distance).
inline std::string nearest_name(const std::string& word,
                                const std::vector<std::string>& candidates) {
  constexpr std::size_t longest = 64;  // Comparing more would be slow, and tell no more.
  const auto lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte; };
  std::string nearest;
  std::size_t fewest = 2 * longest;
  for (const std::string& candidate : candidates) {
    std::vector<std::size_t> edits(std::min(candidate.size(), longest) + 1);
    std::iota(edits.begin(), edits.end(), 0);
    for (const char byte : word.substr(0, longest)) {
      std::size_t diagonal = edits[0]++;
      for (std::size_t j = 1; j < edits.size(); ++j) {
        const std::size_t changed = diagonal + (lower(byte) == lower(candidate[j - 1]) ? 0 : 1);
        diagonal = std::exchange(edits[j], std::min({changed, edits[j] + 1, edits[j - 1] + 1}));
      }
    }
    if (edits.back() >= fewest) continue;
    fewest = edits.back();
    nearest = candidate;
  }
  return nearest;
}

///   formula = "1" | term {"+" term}        term     = margin {":" margin}
///   margin  = kind "(" argument {"," argument} ")"
///   argument = column | setting "=" value
class FormulaParser {
 public:
  FormulaParser(const std::string& text, const std::vector<Input>& inputs) : text_(text) {
    if (text.size() > max_formula_bytes) {
      fail("the formula has ", text.size(), " bytes, but may have at most ", max_formula_bytes);
    }
    for (const Input& input : inputs) names_.push_back(input.name);
  }

  std::vector<Term> terms() {
    std::vector<Term> found;
    do {
      skip_spaces();
      term_start_ = at_;
      if (word() == "1") continue;  // The intercept, which every model has.
      at_ = term_start_;
      std::vector<Margin> margins;
      do {
        if (margins.size() >= max_product_depth)
          refuse("a product may have at most ", max_product_depth, " parts");
        margins.push_back(margin());
        if (!slopes_.empty()) margins.push_back({TermKind::slopes, std::exchange(slopes_, {})});
      } while (takes(':'));
      found.emplace_back(Access{}, std::move(margins));
    } while (takes('+'));
    if (at_ < text_.size()) expected("\"+\" before another term, or \":\" for a product");
    return found;
  }

 private:
  Margin margin() {
    const std::string kind = word();
    if (kind.empty()) expected("a term, such as smooth(x)");
    if (!takes('(')) {
      if (std::find(names_.begin(), names_.end(), kind) == names_.end()) expected("\"(\"");
      refuse("say what kind of term the column is, as in linear(", kind, "), smooth(", kind,
             ") or factor(", kind, ")");
    }
    Margin margin{kind_named(kind), {}};
    do {
      const bool is_quoted = is_at_quote();
      const std::string name = is_quoted ? backquoted() : word();
      if (name.empty() && !is_quoted) expected("a column");
      if (!is_quoted && takes('=')) {
        setting(name, margin);
      } else {
        margin.inputs.push_back(column(name, is_quoted));
      }
    } while (takes(','));
    if (!takes(')')) expected("\",\" or \")\"");
    return margin;
  }

  TermKind kind_named(const std::string& name) const {
    std::vector<std::string> kinds;
    for (int kind = 0; kind < static_cast<int>(TermKind::basis); ++kind) {
      kinds.push_back(to_string(static_cast<TermKind>(kind)));
      if (kinds.back() == name) return static_cast<TermKind>(kind);
    }
    refuse("there is no term \"", name, "\". The nearest is \"", nearest_name(name, kinds),
           "\", of ", in_words(kinds));
  }

  static std::string in_words(std::vector<std::string> words) {
    if (words.size() < 2) return words.empty() ? "none" : words[0];
    const std::string last = " and " + words.back();
    words.pop_back();
    return list_text(words, [](const std::string& word) { return word; }) + last;
  }

  Index column(const std::string& name, bool is_quoted) {
    const auto named = std::find(names_.begin(), names_.end(), name);
    if (named != names_.end()) {
      if (std::count(named, names_.end(), name) > 1) {
        refuse("several columns are named \"", name, "\": give its number");
      }
      return named - names_.begin();
    }
    if (!is_quoted && name.find_first_not_of("0123456789") == std::string::npos) {
      const double place = number_in(name).value_or(0);
      if (place >= 1 && place <= static_cast<double>(names_.size()))
        return static_cast<Index>(place) - 1;
      refuse("there is no column ", name, ": they run from 1 to ", names_.size());
    }
    const bool goes_on = !is_quoted && at_ < text_.size() && text_.find_first_of(",)]", at_) != at_;
    const std::string whole =
        goes_on ? name + text_.substr(at_, text_.find_first_of(",)]", at_) - at_) : name;
    refuse("there is no column \"", whole, "\". The nearest is ",
           quoted_name(nearest_name(whole, names_)));
  }

  void setting(const std::string& name, Margin& margin) {
    const KindRules& rules = margin.rules();
    if (!rules.takes(name)) {
      refuse(rules.name, " has no setting \"", name, "\". It takes ",
             in_words({rules.settings.begin(),
                       std::find(rules.settings.begin(), rules.settings.end(), "")}));
    }
    if (name == "size") {
      const double size = number();
      if (!(size >= 1 && size <= max_basis_size && size == std::floor(size)))
        refuse("size must be a whole number from 1 to ", max_basis_size);
      margin.size = static_cast<Index>(size);
    } else if (name == "period") {
      period(margin);
    } else if (name == "range" || name == "smoothness") {
      (name == "range" ? margin.range : margin.smoothness) = number();
    } else if (name == "width") {
      margin.widths = list([&] { return number(); });
    } else if (name == "baseline") {
      margin.baselines = list([&] { return is_at_quote() ? backquoted() : word(); });
    } else if (name == "on") {
      margin.days = list([&] { return calendar_day(); });
    } else if (name == "slopes") {
      slopes_ =
          list([&] { return is_at_quote() ? column(backquoted(), true) : column(word(), false); });
    } else {
      const std::string value = word();
      if (value != "true" && value != "false") refuse(name, " must be true or false");
      (name == "ranks" ? margin.ranks : margin.holds) = value == "true";
    }
  }

  /// One item, or several in square brackets.
  template <class Read>
  std::vector<std::invoke_result_t<Read>> list(const Read& read) {
    const bool is_list = takes('[');
    std::vector<std::invoke_result_t<Read>> items{read()};
    while (is_list && takes(',')) items.push_back(read());
    if (is_list && !takes(']')) expected("\",\" or \"]\"");
    return items;
  }

  int calendar_day() {
    std::string day = word();
    if (day.size() != 5 || day[2] != '-' ||
        day.erase(2, 1).find_first_not_of("0123456789") != std::string::npos)
      refuse("give each day as its month and its day, as in on=[12-24, 01-01]");
    return std::stoi(day);
  }

  bool is_at_quote() {
    skip_spaces();
    return at_ < text_.size() && text_[at_] == '`';
  }

  void period(Margin& margin) {
    const std::size_t start = at_;
    const std::string value = word();
    for (const auto& [name, days] : calendar_periods) {
      margin.is_calendar_period = value == name;
      margin.period = days;
      if (margin.is_calendar_period) return;
    }
    at_ = start;
    margin.period = number("a number, day, week or year");
  }

  double number(const char* wanted = "a number") {
    skip_spaces();
    const std::size_t end = std::min(text_.find_first_not_of("0123456789.eE+-", at_), text_.size());
    const std::optional<double> value = number_in(text_.substr(at_, end - at_));
    if (!value) expected(wanted);
    at_ = end;
    return *value;
  }

  std::string word() {
    skip_spaces();
    const std::size_t start = at_;
    while (at_ < text_.size() && is_name_byte(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string backquoted() {
    std::string name;
    for (;;) {
      const std::size_t end = text_.find('`', ++at_);
      if (end == std::string::npos) refuse("a backquote is never closed");
      name += text_.substr(at_, end - at_);
      at_ = end + 1;
      if (at_ == text_.size() || text_[at_] != '`') return name;
      name += '`';
    }
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool takes(char sign) {
    skip_spaces();
    const bool is_next = at_ < text_.size() && text_[at_] == sign;
    if (is_next) ++at_;
    return is_next;
  }

  [[noreturn]] void expected(const char* wanted) const {
    refuse("expected ", wanted,
           at_ < text_.size() ? text_of(" at character ", at_ + 1) : " at the end");
  }

  /// Names the term, as far as the next "+".
  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    constexpr std::size_t longest = 200;
    std::string term =
        text_.substr(term_start_, std::min(text_.find('+', at_) - term_start_, longest));
    term.erase(term.find_last_not_of(' ') + 1);
    fail(term.empty() ? "the formula" : term, ": ", parts...);
  }

  const std::string& text_;
  std::vector<std::string> names_;
  std::vector<Index> slopes_;  ///< of the factor that was just read
  std::size_t at_ = 0;
  std::size_t term_start_ = 0;
};

}  // namespace evidence::detail
