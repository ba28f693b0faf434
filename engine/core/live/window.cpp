#include "live/window.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/refusal.hpp>

#include "history/marks.hpp"
#include "live/tuning.hpp"

namespace plumbline::live {
namespace {

/// Makes the columns of `to` those of the chosen calls of `from`. The two may be the same.
void gather(const History& from, std::span<const CallId> chosen, History& to) {
  const auto copy = [&](auto History::* member) {
    const auto& source = from.*member;
    auto& target = to.*member;
    // The column of nodes ends early, and those of lines may be empty.
    const auto count =
        static_cast<std::size_t>(std::ranges::lower_bound(chosen, source.size()) - chosen.begin());
    if (&source != &target) target.resize(count);
    for (std::size_t i = 0; i < count; ++i) target[i] = source[chosen[i]];
    target.resize(count);
  };
  [&](auto... members) { (copy(members), ...); }(
      &History::client, &History::operation, &History::key, &History::input, &History::output,
      &History::invoked, &History::returned, &History::status, &History::invoked_line,
      &History::returned_line, &History::node);
}

}  // namespace

bool is_bare(const History& calls, CallId call) {
  return calls.input[call] == null_id &&
         may_have_late_argument(calls.values.text(calls.operation[call]));
}

View::View(History& window, std::vector<CallId> chosen)
    : origin(std::move(chosen)), window_(window) {
  gather(window, origin, calls);
  calls.nemesis = window.nemesis;
  calls.values = std::move(window.values);
}

Window::Window(Feed& feed, const Checker& checker, Watch& watch)
    : calls(feed.calls()),
      feed_(feed),
      checker_(checker),
      watch_(watch),
      subject_names_(checker.subject_names()),
      sample_(checker.bind(no_calls_, watch)) {
  if (dynamic_cast<const Resumable*>(sample_.get()) != nullptr) return;
  throw Refusal("model.live",
                "a live check takes a built-in model or one of your own, and neither an ESS "
                "specification nor a formula");
}

void Window::extend() {
  standing.resize(calls.size(), Standing::active);
  subject.resize(calls.size(), left_out);
}

CallCounts Window::counts() const {
  const CallCounts kept = calls.counts();
  return {kept.ok + dropped_.ok, kept.failed + dropped_.failed,
          kept.unanswered + dropped_.unanswered};
}

std::vector<CallId> Window::awake() const {
  // Where subjects are not keys, it takes the model to tell whether one has new calls.
  const bool some_may_rest = !subject_names_ && std::ranges::count(standing, Standing::resting) > 0;
  boost::unordered_flat_set<ValueId> busy;
  for (CallId call = 0; some_may_rest && call < size(); ++call) {
    if (standing[call] == Standing::active) busy.insert(calls.key[call]);
  }
  std::vector<CallId> chosen;
  chosen.reserve(size());
  for (CallId call = 0; call < size(); ++call) {
    const Standing now = standing[call];
    if (now == Standing::active || now == Standing::retiring ||
        (now == Standing::resting && (!some_may_rest || busy.contains(calls.key[call])))) {
      chosen.push_back(call);
    }
  }
  return chosen;
}

std::unique_ptr<View> Window::view(std::vector<CallId> chosen) {
  auto made = std::make_unique<View>(calls, std::move(chosen));
  History& some = made->calls;
  for (CallId call = 0; !closed_ && call < some.size(); ++call) {
    // The completion may yet give it any argument.
    if (in_flight(some, call) && is_bare(some, call)) {
      some.output[call] = intern_mark(some.values, Mark::unknown_or_nil);
    }
  }
  feed_.annotate(some);
  LateHabits habits = habits_;
  for (LateHabit& habit : habits) habit.nil_is_written |= probing;
  take_late_arguments(some, habits);
  provisional = probing && std::ranges::any_of(habits, [](const LateHabit& habit) {
                  return habit.takes_acknowledgements && !habit.has_arguments;
                });
  if (!probing) habits_ = habits;
  return made;
}

bool Window::reads_dropped_calls_otherwise() const {
  return !std::ranges::equal(habits_, habits_of_dropped_,
                             [](auto now, auto then) { return !now.reads_otherwise(then); });
}

bool Window::must_wait_for(CallId call) const {
  if (closed_ || !in_flight(calls, call)) return false;
  return waiting == Waiting::for_all || (waiting == Waiting::for_bare && is_bare(calls, call)) ||
         traits().completion_gives_argument(calls.values.text(calls.operation[call]));
}

// A call in flight counts as unanswered, which allows all that its completion may say. Where that
// is not so, the view shows its subject as it stood before that call began.
Bound Window::bind(std::vector<CallId> chosen, Instant open_before) {
  const auto key_of = [&](const History& some, CallId call) {
    return subject_names_ ? absent : some.key[call];
  };
  boost::unordered_flat_map<ValueId, Instant> horizons;
  for (const CallId call : chosen) {
    if (must_wait_for(call)) horizons.try_emplace(key_of(calls, call), calls.invoked[call]);
  }
  const auto horizon = [&](const History& some, CallId call) {
    const auto found = horizons.find(key_of(some, call));
    return found != horizons.end() ? found->second : never;
  };
  if (!horizons.empty()) {
    std::erase_if(chosen, [&](CallId call) { return calls.invoked[call] >= horizon(calls, call); });
  }

  Bound bound{.view = view(std::move(chosen))};
  History& some = bound.view->calls;
  bound.model = checker_.bind(some, watch_);
  if (!horizons.empty() || open_before != std::numeric_limits<Instant>::min()) {
    // The model has taken the arguments that it takes from completions.
    some.input = Column<ValueId>(bound.model->history().input);
    bound.model.reset();
    for (CallId call = 0; call < some.size(); ++call) {
      const bool late = some.returned[call] >= horizon(some, call);
      if (!late && some.invoked[call] >= open_before) continue;
      if (some.status[call] == Status::failed) some.output[call] = absent;
      if (some.status[call] != Status::ok) continue;
      some.status[call] = Status::unanswered;
      if (late) some.returned[call] = never;
    }
    bound.model = checker_.bind(some, watch_);
  }

  Column<ValueId>& subjects = bound.view->subject_of = some.key;
  for (CallId call = 0; call < some.size(); ++call) {
    if (subject_names_) subjects[call] = subject_names_(some, call);
    subject[bound.view->origin[call]] = subjects[call];
  }
  return bound;
}

bool Window::has_shelved(ValueId of_subject) const {
  for (CallId call = 0; call < size(); ++call) {
    if (standing[call] == Standing::shelved && subject[call] == of_subject) return true;
  }
  return false;
}

void Window::unshelve(ValueId of_subject) {
  for (CallId call = 0; call < size(); ++call) {
    const bool chosen = of_subject == left_out || subject[call] == of_subject;
    if (chosen && standing[call] == Standing::shelved) standing[call] = Standing::active;
  }
}

// Where a subject's last calls overlap, a later call may yet show which of them came last. Such
// subjects rest the longest.
void Window::retire_beyond(std::size_t most) {
  auto resting = static_cast<std::size_t>(std::ranges::count(standing, Standing::resting));
  if (resting <= most) return;
  struct Rest {
    bool overlaps = false;
    Instant until = std::numeric_limits<Instant>::min();
    std::size_t calls = 0;
  };
  boost::unordered_flat_map<ValueId, Rest> rests;
  for (CallId call = 0; call < size(); ++call) {
    if (standing[call] != Standing::resting) continue;
    Rest& rest = rests[subject[call]];
    rest = {calls.invoked[call] <= rest.until, std::max(rest.until, calls.returned[call]),
            rest.calls + 1};
  }
  std::vector<std::tuple<bool, Instant, ValueId>> turns;
  for (const auto& [name, rest] : rests) turns.emplace_back(rest.overlaps, rest.until, name);
  std::ranges::sort(turns);
  for (const auto& [overlaps, until, name] : turns) {
    if (resting > most / 4 * 3) resting -= std::exchange(rests[name].calls, 0);
  }
  for (CallId call = 0; call < size(); ++call) {
    if (standing[call] == Standing::resting && rests[subject[call]].calls == 0) {
      standing[call] = Standing::retiring;
    }
  }
}

void Window::drop(Past& past, const std::function<void(const History&, CallId)>& on_drop) {
  const CallCounts before = counts();
  habits_of_dropped_ = habits_;
  std::vector<CallId> kept;
  Instant first_active = never;
  for (CallId call = 0; call < size(); ++call) {
    if (standing[call] == Standing::dropped) {
      if (on_drop) on_drop(calls, call);
      continue;
    }
    if (standing[call] == Standing::active || standing[call] == Standing::lost) {
      first_active = std::min(first_active, calls.invoked[call]);
    }
    standing[kept.size()] = standing[call];
    subject[kept.size()] = subject[call];
    kept.push_back(call);
  }
  gather(calls, kept, calls);
  extend();
  const CallCounts left = calls.counts();
  dropped_ = {before.ok - left.ok, before.failed - left.failed,
              before.unanswered - left.unanswered};
  feed_.keep(kept);

  // The last fault before the calls may still be in force, and a call that hangs must not keep all.
  const auto current = std::ranges::lower_bound(calls.nemesis, first_active, {}, &NemesisEvent::at);
  const auto old =
      std::max(current - calls.nemesis.begin() - 1, std::ssize(calls.nemesis) - most_faults);
  calls.nemesis.erase(calls.nemesis.begin(),
                      calls.nemesis.begin() + std::max<std::ptrdiff_t>(old, 0));
  if (calls.values.bytes() > 2 * live_value_bytes_) collect_values(past);
}

void Window::collect_values(Past& past) {
  ValuePool fresh;
  PoolCopier copier(calls.values, fresh);
  for (Column<ValueId>* column :
       {&calls.client, &calls.operation, &calls.key, &calls.input, &calls.output, &calls.node}) {
    for (ValueId& id : *column) id = copier(id);
  }
  for (ValueId& id : subject) id = id == left_out ? id : copier(id);
  for (NemesisEvent& event : calls.nemesis) {
    event = {event.at, copier(event.operation), copier(event.value)};
  }
  past.move_values(copier);
  feed_.move_values(copier);
  calls.values = std::move(fresh);
  live_value_bytes_ = calls.values.bytes();
}

}  // namespace plumbline::live
