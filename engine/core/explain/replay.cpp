// Follows an order through the exact states of a model, and finds short ways between them.

#include "explain/replay.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "explain/tuning.hpp"
#include "explain/weakening.hpp"

namespace plumbline::explaining {
namespace {

constexpr std::size_t longest_container_replay = 8192;
constexpr std::size_t most_dead_ends = 10'000;
/// Its place in the order, its kind and the state after it.
constexpr std::size_t bytes_a_call = 16;
/// How many changes of state are tried as a shortcut to one call, and how many shortcuts are taken.
constexpr std::size_t shortcut_candidates = 256;
constexpr std::size_t most_shortcuts = 64;
/// A model that accumulates has no shortcuts, and the search ends after this many misses in a row.
constexpr std::size_t most_misses = 5;

}  // namespace

bool can_replay(const BoundModel& model, std::span<const Entry> entries) {
  if (entries.size() <= short_history) return true;
  if (model.from_any_state() != nullptr) return false;
  return entries.size() <= longest_container_replay || !has_elements(model, entries);
}

Replay::Replay(const BoundModel& model, std::span<const Entry> entries,
               std::span<const CallId> order, CallId failing, Trials& trials)
    : model_(&model),
      history_(&model.history()),
      failing_(failing),
      executor_(model.machine(), trials.watch()),
      trials_(&trials),
      meter_(trials.watch()) {
  trials.charge(order.size());
  meter_.hold(bytes_a_call * entries.size());
  // A failing call that the order holds is loaded twice: as open, and then with its answer.
  std::vector<Entry> doubled;
  if (std::find(order.begin(), order.end(), failing) != order.end()) {
    doubled.assign(entries.begin(), entries.end());
    doubled.insert(std::find(doubled.begin(), doubled.end(), Entry{failing, Role::mandatory}),
                   {failing, Role::open});
    entries = doubled;
  }
  const auto kinds = executor_.load(entries, Fidelity::exact);

  constexpr std::uint32_t unlisted = ~std::uint32_t{0};
  const CallId first = entries.empty() ? 0 : entries.front().call;
  Column<std::uint32_t> unplaced;
  unplaced.assign(entries.empty() ? 0 : entries.back().call - first + 1, unlisted);
  for (std::uint32_t i = 0; i < entries.size(); ++i) {
    if (entries[i] == Entry{failing, Role::mandatory}) {
      failing_kind_ = kinds[i];
    } else {
      unplaced[entries[i].call - first] = i;
    }
  }
  order_.reserve(order.size());
  kinds_.reserve(order.size());
  for (const CallId call : order) {
    if (call - first >= unplaced.size() || unplaced[call - first] == unlisted) break;
    order_.push_back(call);
    kinds_.push_back(kinds[unplaced[call - first]]);
    unplaced[call - first] = unlisted;
  }
  complete_ = true;
  for (const std::uint32_t i : unplaced) {
    if (i == unlisted) continue;
    if (entries[i].role == Role::open) unused_.push_back(kinds[i]);
    if (entries[i].role == Role::mandatory) complete_ = false;
  }

  follow();
  if (failing == no_call) return;
  // What follows the failing call's own effect cannot be what it saw.
  const std::size_t end = std::find(order_.begin(), order_.end(), failing) - order_.begin();
  for (std::size_t p = end + 1; p-- > 0 && !last_chance_;) {
    meter_.step();
    if (p < end && !changes(p)) continue;
    if (!step(states_[p], failing_kind_).empty()) last_chance_ = p;
  }
}

std::span<const Successor> Replay::step(StateId state, KindId kind) {
  meter_.step();
  if (const std::uint64_t more = machine().take_surcharge(); more > 0) trials_->charge(more);
  return executor_.step(state, kind);
}

// Depth first through the choices of a nondeterministic model. If it gives up, the run is cut where
// it first met a dead end.
void Replay::follow() {
  struct Choice {
    std::size_t position;
    StateId state;
  };
  Successors starts;
  machine().start(starts);
  std::vector<Choice> untried;
  for (auto start = starts.rbegin(); start != starts.rend(); ++start) {
    untried.push_back({0, start->state});
  }
  std::vector<StateId> first_run;
  std::unordered_set<std::uint64_t> visited;
  states_.reserve(size() + 1);
  while (!untried.empty() && visited.size() < most_dead_ends + 2 * size()) {
    auto [position, state] = untried.back();
    untried.pop_back();
    states_.resize(position);
    for (;; ++position) {
      if (!first_run.empty() && !visited.insert(position << 32 | state).second) break;
      states_.push_back(state);
      if (position == size()) return;
      const auto next = step(state, kinds_[position]);
      if (next.empty()) break;
      for (std::size_t i = next.size() - 1; i > 0; --i) {
        untried.push_back({position + 1, next[i].state});
      }
      state = next.front().state;
    }
    if (first_run.empty()) first_run = states_;
  }
  if (first_run.empty()) throw Interrupted(Limit::model);
  states_ = std::move(first_run);
  order_.resize(states_.size() - 1);
  complete_ = false;
}

std::optional<std::size_t> Replay::source() const {
  for (std::size_t p = last_chance_.value_or(0); p-- > 0;) {
    if (changes(p)) return p;
  }
  return std::nullopt;
}

std::size_t Replay::earliest(CallId call) const {
  const History& history = *history_;
  const auto precedes = [&](CallId other) {
    if (history.status[other] != Status::ok) return false;
    const bool one_clock = history.clock && history.clock->client_order &&
                           history.client[other] == history.client[call] &&
                           (history.file.empty() || history.file[other] == history.file[call]);
    return history.returned[other] < history.invoked[call] ||
           (one_clock && other != call &&
            history.returned[other] - history.clock->skew <= history.invoked[call]);
  };
  std::size_t p = size();
  while (p > 0 && !precedes(order_[p - 1])) --p;
  return p;
}

std::size_t Replay::first_overlap(CallId call) const {
  const auto overlaps = [&](CallId other) {
    return history_->status[other] == Status::ok &&
           history_->returned[other] >= history_->invoked[call];
  };
  return std::ranges::find_if(order_, overlaps) - order_.begin();
}

Restart Replay::restart_at(std::size_t position, std::span<const Entry> entries) const {
  if (position == 0) {
    return {.model = {std::shared_ptr<const BoundModel>(), model_},
            .rest = {entries.begin(), entries.end()}};
  }
  Restart restart{position, machine().to_value(state(position))};
  if (restart.state) restart.model = model_->starting_from(*restart.state);
  if (!restart.model) return restart;
  std::vector<bool> replaced(history_->size());
  for (const CallId call : order().first(position)) replaced[call] = true;
  std::ranges::copy_if(entries, std::back_inserter(restart.rest),
                       [&](Entry entry) { return !replaced[entry.call]; });
  return restart;
}

bool Replay::leads_to(StateId from, KindId kind, StateId to) {
  const auto next = step(from, kind);
  return std::any_of(next.begin(), next.end(), [&](Successor one) { return one.state == to; });
}

/// The latest position, up to `goal`, whose call does from the state at `from` what it did in the
/// run: because it overwrites, or because the run came back to that state.
std::size_t Replay::shortcut(std::size_t from, std::size_t goal) {
  std::size_t tried = 0;
  for (std::size_t p = goal; p > from; --p) {
    meter_.step();
    if (states_[p] == states_[from]) return p;
    if (p != goal && !changes(p)) continue;
    if (++tried <= shortcut_candidates && leads_to(states_[from], kinds_[p], states_[p + 1])) {
      return p;
    }
  }
  return from;
}

std::vector<std::size_t> Replay::support(std::span<const std::size_t> required) {
  std::vector<std::size_t> kept;
  std::size_t next = 0;
  for (const std::size_t goal : required) {
    for (std::size_t taken = 0, misses = 0; next <= goal; ++next) {
      if (taken++ < most_shortcuts && misses < most_misses) {
        const std::size_t from = std::exchange(next, shortcut(next, goal));
        misses = next == from ? misses + 1 : 0;
      }
      if (next == goal || changes(next)) kept.push_back(next);
    }
  }
  return kept;
}

}  // namespace plumbline::explaining
