// The refusals for Jepsen files that parse, but cannot be taken to mean what they say.

#include "jepsen_screening.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "numbers/decimal.hpp"

namespace plumbline {

void ValueFields::see_without_value(Side& side, const Event& event, const ValuePool& values,
                                    std::uint32_t line) {
  constexpr std::string_view of_a_lock[] = {"acquire", "release", "lock", "unlock"};
  needs_values_ |= std::ranges::count(of_a_lock, values.text(event.operation)) == 0;
  if (side.line == 0) side.line = line;
  const std::string_view field = values.text(event.other_field);
  if (field.empty() || is_name_of_a_value(side.other_field)) return;
  if (side.other_field.empty() || is_name_of_a_value(field))
    side = {side.has_value, std::string(field), line};
}

void ValueFields::require_values() const {
  const auto refuse = [](const Side& side, std::string_view events) {
    const std::string mend =
        side.other_field.empty()
            ? "give each call its argument and its result there, or nil if it has none"
            : fmt::format("this one has {}; rename the field that holds arguments and results",
                          excerpt(side.other_field));
    throw Refusal("history.no-values",
                  fmt::format("line {}: no {} has a `value` field; {}", side.line, events, mend));
  };
  const auto& [invocations, completions] = sides_;
  const bool none = !invocations.has_value && !completions.has_value;
  for (const Side& side : sides_) {
    if (!is_name_of_a_value(side.other_field)) continue;
    if (side.has_value) {
      throw Refusal("history.no-values",
                    fmt::format("line {}: the event has {} and no `value`; rename that field",
                                side.line, excerpt(side.other_field)));
    }
    refuse(side, none ? "event" : &side == &invocations ? "invocation" : "ok completion");
  }
  if (!none || !needs_values_) return;
  refuse(completions.other_field.empty() ? invocations : completions, "event");
}

void TimeAgreement::refuse_unreadable(std::uint32_t line) {
  throw Refusal(
      "history.no-time",
      fmt::format("line {}: the `time` is neither a number nor an RFC 3339 date, so it cannot be "
                  "compared with the order of the file; pass --order file to set it aside",
                  line));
}

void TimeAgreement::refuse(std::uint32_t line, std::uint32_t earlier_line) {
  throw Refusal(
      "history.order",
      fmt::format("line {}: by its `time` this call ended before the one on line {} began, but the "
                  "file has them the other way round; say which is right with --order time or "
                  "--order file",
                  line, earlier_line));
}

void require_one_spelling_of_keys(const History& history) {
  const ValuePool& values = history.values;
  const auto is_pooled = [](ValueId key) { return key != absent && key < small_integers; };
  if (std::ranges::none_of(history.key, is_pooled)) return;
  std::vector<bool> seen(values.size());
  std::unordered_map<ValueId, CallId> as_text;  // by the number that "1" or 1.0 spells
  for (CallId call = 0; call < history.size(); ++call) {
    const ValueId key = history.key[call];
    if (!is_pooled(key) || seen[key]) continue;
    seen[key] = true;
    std::string_view text = values.text(key);
    if (values.type(key) == Value::Type::number && text.ends_with(".0")) {
      text.remove_suffix(2);
    } else if (values.type(key) != Value::Type::string) {
      continue;
    }
    if (!is_json_number(text)) continue;
    const auto number = values.find(Value::number(std::string(text)));
    if (number) as_text.emplace(*number, call);
  }
  for (CallId call = 0; !as_text.empty() && call < history.size(); ++call) {
    const auto text = as_text.find(history.key[call]);
    if (text == as_text.end()) continue;
    throw Refusal("history.key-spelling",
                  fmt::format("{}: the key {} is spelled otherwise on {}; spell it in one "
                              "way, or its calls would be checked as two objects",
                              history.place(call), to_json(values.value(text->first)),
                              history.place(text->second)));
  }
}

}  // namespace plumbline
