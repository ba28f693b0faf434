// Invocations and completions alternate unpredictably, so no loop here branches on which is which.

#include "jepsen_inner_calls.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "jepsen_events.hpp"

namespace plumbline {
namespace {

/// As &&, but with no branch to mispredict.
bool all_hold(auto... conditions) { return (int{conditions} & ...) != 0; }

bool ends_a_call(const Event& event) {
  return (event.type == EventType::ok) | (event.type == EventType::fail);
}

/// Whether it has none of the fields that are noted apart.
bool is_bare(const Event& event) {
  return (event.node <= null_id) & (event.has_value | (event.other_field == absent)) &
         (event.error == Mark::none) & (event.nil_means == NilMeans::unsaid);
}

/// It is only a guess, which JepsenCalls holds to what the whole file has shown.
Wrapping likely_wrapping(const EventBatch& batch, std::span<const std::uint32_t> invocations,
                         const ReadOptions& options) {
  if (options.independent) return *options.independent ? Wrapping::pairs : Wrapping::plain;
  const auto has_pair = [&](std::uint32_t at) { return batch.events[at].second != absent; };
  const auto has_key = [&](std::uint32_t at) { return batch.events[at].key != absent; };
  return std::ranges::all_of(invocations, has_pair) && std::ranges::none_of(invocations, has_key)
             ? Wrapping::pairs
             : Wrapping::plain;
}

}  // namespace

bool InnerCalls::link(const EventBatch& batch) {
  const auto end = static_cast<std::uint32_t>(batch.events.size());
  std::array<std::uint32_t, 1024> last;
  last.fill(end);
  links_.resize(end + 1);
  invocations_.resize(end + 1);
  std::size_t count = 0;
  bool strays = false;
  for (std::uint32_t at = 0; at < end; ++at) {
    const Event& event = batch.events[at];
    const std::uint32_t previous = std::exchange(last[event.process % last.size()], at);
    links_[at] = {previous, end};
    links_[previous].next = at;
    invocations_[count] = at;
    count += !is_nemesis(batch.values, event.process) && event.type == EventType::invoke ? 1 : 0;
    strays |= event.type == EventType::stray;
  }
  invocations_.resize(count);
  return !strays;
}

template <bool pairs>
void InnerCalls::pair(EventBatch& batch, const ReadOptions& options) {
  const std::span<const Event> events = batch.events;
  const auto type_of = [&, types = types_.data()](ValueId id) {
    return id >= small_integers ? Value::Type::integer : types[id];
  };
  const auto whole_value = [&](const Event& event) {
    return event.second == absent ? event.value
                                  : batch.values.intern_pair(event.value, event.second);
  };
  const bool compares_times = !options.order;
  const bool infers_pairs = !options.independent;
  calls.resize(invocations_.size());
  Call* added = calls.data();
  Timestamp greatest;
  bool keyed = false;
  bool keyless = false;
  for (CallId number = 0; number < invocations_.size(); ++number) {
    const std::uint32_t at = invocations_[number];
    const Event& invocation = events[at];
    const bool in_time = greatest <= invocation.time;
    if (in_time) greatest = invocation.time;
    const auto [previous, next] = links_[at];
    if (std::max(previous, next) == events.size()) continue;
    const Event& before = events[previous];
    const Event& completion = events[next];
    // The process is idle, and its next event completes the call.
    bool usual = all_hold(before.process == invocation.process, ends_a_call(before),
                          completion.process == invocation.process, ends_a_call(completion),
                          completion.operation == invocation.operation,
                          type_of(invocation.operation) == Value::Type::string, is_bare(invocation),
                          is_bare(completion));
    // A call that begins no earlier than those before it, and then ends, cannot precede them.
    usual &= !compares_times ||
             (in_time && invocation.time <= completion.time && invocation.time != unreadable_time);
    const bool failed = completion.type == EventType::fail;
    if constexpr (pairs) {
      usual &= (invocation.second != absent) & (type_of(invocation.value) != Value::Type::keyword) &
               ((invocation.key | completion.key) <= null_id) &
               (failed | ((completion.second != absent) & (completion.value == invocation.value)));
    } else {
      usual &= ((completion.key <= null_id) | (completion.key == invocation.key)) &
               !(infers_pairs & (invocation.second == null_id));
    }
    if (!usual) [[unlikely]]
      continue;
    began_[at] = began_[next] = at;
    if constexpr (pairs) {
      *added++ = {at,
                  next,
                  number,
                  invocation.value,
                  invocation.second,
                  failed ? absent : completion.second};
    } else {
      keyed |= invocation.key > null_id;
      keyless |= invocation.key == absent;
      const ValueId input = whole_value(invocation);
      *added++ = {at,     next,
                  number, invocation.key == null_id ? absent : invocation.key,
                  input,  failed ? absent : whole_value(completion)};
    }
  }
  calls.resize(added - calls.data());
  any_keyed = keyed;
  any_keyless = keyless;
  last_invoked = greatest;
}

void InnerCalls::list_outer(const EventBatch& batch) {
  const auto end = static_cast<std::uint32_t>(batch.events.size());
  auto invoked = invocations_.begin();
  std::uint32_t latest = 0;
  for (std::uint32_t at = 0; at <= end; ++at) {
    const std::uint32_t began = began_[at];
    latest = std::max(latest, began == at ? 0 : began);
    if (began != 0) [[likely]]
      continue;
    while (invoked != invocations_.end() && *invoked < at) ++invoked;
    outer.push_back({at, static_cast<CallId>(invoked - invocations_.begin()), latest});
  }
}

void InnerCalls::find(EventBatch& batch, const ReadOptions& options) {
  const bool all_events = link(batch);
  types_.resize(batch.values.size());
  for (ValueId id = 0; id < types_.size(); ++id) types_[id] = batch.values.type(id);
  began_.assign(batch.events.size() + 1, 0);
  wrapping = likely_wrapping(batch, invocations_, options);
  wrapping == Wrapping::pairs ? pair<true>(batch, options) : pair<false>(batch, options);
  if (!all_events) calls.clear();
  outer.clear();
  if (calls.empty()) return;
  first_invoked = batch.events[calls.front().invocation].time;
  list_outer(batch);
}

}  // namespace plumbline
