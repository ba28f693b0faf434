// Pairs the events of the fault injector into stretches of time.

#include "page_nemesis.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace plumbline::page {
namespace {

constexpr std::array<std::string_view, 5> mending_words = {"stop", "heal", "resume", "recover",
                                                           "restart"};

bool mends(std::string_view name, std::string_view fault) {
  if (name.starts_with("start") && fault.starts_with("kill")) return true;
  return std::any_of(mending_words.begin(), mending_words.end(),
                     [&](std::string_view word) { return name.starts_with(word); });
}

}  // namespace

std::vector<Band> nemesis_bands(const History& history) {
  std::vector<NemesisEvent> events = history.nemesis;
  std::stable_sort(events.begin(), events.end(),
                   [](const NemesisEvent& a, const NemesisEvent& b) { return a.at < b.at; });
  std::vector<Band> bands;
  // An action is recorded twice, as it begins and as it ends.
  ValueId previous = absent;
  for (const NemesisEvent& event : events) {
    const bool repeats = !bands.empty() && event.operation == previous;
    previous = event.operation;
    const bool in_force = !bands.empty() && bands.back().end == never;
    if (repeats) {
      if (!in_force) bands.back().end = event.at;
      if (in_force && event.value > null_id) bands.back().value = event.value;
      continue;
    }
    if (in_force) bands.back().end = event.at;
    const std::string_view fault = in_force ? history.values.text(bands.back().operation) : "";
    const bool mending = mends(history.values.text(event.operation), fault);
    if (mending && in_force) continue;
    bands.push_back({event.at, mending ? event.at : never, event.operation, event.value});
  }
  return bands;
}

std::string fault_words(const History& history, const Band& band) {
  const std::string name(history.values.text(band.operation));
  return band.value > null_id ? name + " " + to_edn(history.values.value(band.value)) : name;
}

}  // namespace plumbline::page
