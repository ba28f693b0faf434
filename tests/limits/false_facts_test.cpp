// A false fact of a user's model is refused, and never gives a violation.

#include <optional>
#include <random>
#include <string>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "api/refusal_code.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

enum class Slip : std::uint8_t {
  none,
  lookahead_off_by_one,
  lookahead_too_short,
  put_is_read_only,
  lost_append_is_read_only,
  trim_overwrites,
  trim_needs_nothing,
};

/// A text. `trim` keeps its last letter. Each slip makes one fact false.
struct Text {
  using State = std::string;
  enum Operation : std::uint8_t { get, put, append, trim };
  struct Input {
    Operation operation;
    char letter;
  };
  using Output = std::string;

  static State initial() { return {}; }
  static Next<State> step(const State& text, const Input& in, const Output* seen) {
    if (in.operation == get) return legal_if(seen == nullptr || *seen == text, text);
    if (in.operation == trim) return text.substr(text.empty() ? 0 : text.size() - 1);
    return (in.operation == append ? text : "") + in.letter;
  }
  [[nodiscard]] bool read_only(const Input& in, const Output* seen) const {
    return in.operation == get || (slip == Slip::put_is_read_only && in.operation == put) ||
           (slip == Slip::lost_append_is_read_only && in.operation == append && seen == nullptr);
  }
  [[nodiscard]] bool overwrites(const Input& in) const {
    return (in.operation == put && slip != Slip::put_is_read_only) ||
           (slip == Slip::trim_overwrites && in.operation == trim);
  }
  [[nodiscard]] std::optional<State> needs(const Input& in) const {
    return slip == Slip::trim_needs_nothing && in.operation == trim ? std::optional<State>("")
                                                                    : std::nullopt;
  }
  [[nodiscard]] bool may_explain(const State& text, const Input& in, const Output& seen) const {
    if (in.operation != get ||
        (slip != Slip::lookahead_off_by_one && slip != Slip::lookahead_too_short))
      return true;
    if (slip == Slip::lookahead_off_by_one) return seen.starts_with(text) && text != seen;
    return seen.starts_with(text) && seen.size() <= text.size() + 1;
  }

  Slip slip;
};

/// A correct run, with overlapping calls and some that never answer.
HistoryOf<Text> correct_run(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  HistoryOf<Text> history;
  std::string text;
  for (Instant at = 0, end = 2 + below(120); at < end; ++at) {
    const Text::Input in{static_cast<Text::Operation>(below(seed % 2 == 0 ? 3 : 4)),
                         static_cast<char>('a' + below(3))};
    Text::step(text, in, nullptr).take_each([&](std::string&& next) { text = std::move(next); });
    if (below(20) == 0) {
      history.add_indeterminate(at, in, at - below(2));
    } else {
      history.add(at, in, in.operation == Text::get ? text : "", {at - below(2), at + below(3)});
    }
  }
  return history;
}

}  // namespace

TEST_CASE("a false fact never makes a correct history a violation") {
  for (int slip = 0; slip <= static_cast<int>(Slip::trim_needs_nothing); ++slip) {
    CAPTURE(slip);
    unsigned refused = 0;
    for (unsigned seed = 0; seed < 10 + scaled(200); ++seed) {
      CAPTURE(seed);
      const std::string code = refusal_code([&] {
        const Text model{static_cast<Slip>(slip)};
        CHECK(check(model, correct_run(seed), {.budget = 20'000}).verdict != Verdict::violation);
      });
      refused += code == "model.fact" ? 1 : 0;
    }
    CHECK((refused > 0) == (slip > 0));
  }
}

TEST_CASE("an audit throughout finds a false fact that the verdict does not rest on") {
  HistoryOf<Text> history;
  history.add_indeterminate(0, {Text::append, 'a'}, 0);
  history.add(1, {Text::get, ' '}, "", {1, 2});
  const Text model{Slip::lost_append_is_read_only};
  CHECK(check(model, history).verdict == Verdict::linearizable);
  CHECK(refusal_code([&] { check(model, history, {.audit_facts = true}); }) == "model.fact");
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Options options{.budget = 20'000, .audit_facts = true};
    CHECK(check(Text{Slip::none}, correct_run(seed), options).verdict != Verdict::violation);
  }
}

}  // namespace plumbline::testing
