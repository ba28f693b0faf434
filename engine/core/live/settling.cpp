#include "live/settling.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "explain/weakening.hpp"

namespace plumbline::live {
namespace {

/// The calls that were invoked before this may be dropped.
Instant start_of_margin(const Window& window, const Sizes& sizes) {
  if (window.size() < sizes.margin) return std::numeric_limits<Instant>::min();
  return window.calls.invoked[window.size() - sizes.margin];
}

class Settler {
 public:
  Settler(Window& window, const Bound& bound, Sequel& sequel, const Setting& setting)
      : window_(window),
        view_(*bound.view),
        model_(sequel.model()),
        calls_(model_.history()),
        sequel_(sequel),
        setting_(setting),
        sizes_(setting.sizes),
        margin_(start_of_margin(window, sizes_)),
        ordered_(calls_.size()) {}

  void run(std::span<const CallId> order) {
    for (CallId call = 0; call < calls_.size(); ++call) {
      const bool over = calls_.status[call] == Status::failed && calls_.returned[call] < margin_;
      if (over) standing(call) = Standing::dropped;
    }
    const Partitions& subjects = setting_.starts.subjects;
    Column<std::uint32_t> subject_of(calls_.size());
    for (std::uint32_t p = 0; p < subjects.size(); ++p) {
      for (const CallId call : subjects[p]) subject_of[call] = p;
    }
    std::vector<std::uint32_t> ends(subjects.starts);
    Column<CallId> orders(subjects.calls.size());
    for (const CallId call : order) {
      orders[ends[subject_of[call]]++] = call;
      ordered_[call] = true;
    }
    for (std::uint32_t p = 0; p < subjects.size(); ++p) {
      settle_subject(subjects.keys[p], subjects[p],
                     {orders.data() + subjects.starts[p], orders.data() + ends[p]});
    }
  }

 private:
  Standing& standing(CallId call) { return window_.standing[view_.origin[call]]; }
  [[nodiscard]] std::size_t calls_after(CallId call) const {
    return window_.size() - view_.origin[call];
  }
  [[nodiscard]] bool is_awaited(CallId call) const {
    return in_flight(calls_, call) && calls_after(call) <= sizes_.overdue;
  }
  [[nodiscard]] bool is_answered(CallId call) const { return calls_.status[call] == Status::ok; }

  /// Which of two insertions came first shows only when their elements leave. So the order is cut
  /// before an element that has no second call, unless that is overdue.
  [[nodiscard]] std::size_t before_pending_elements(std::span<const CallId> order) const {
    const auto element = [&](CallId call) { return model_.element(entry_of(calls_, call)); };
    if (!has_elements_) return order.size();
    boost::unordered_flat_map<ValueId, std::uint32_t> counts{{absent, 2}};
    counts.reserve(order.size() / 2);
    std::size_t pending = 0;
    for (const CallId call : order) {
      const std::uint32_t count = ++counts[element(call)];
      pending += count == 1 ? 1 : count == 2 ? -1 : 0;
    }
    const auto waits = [&](CallId call) {
      return calls_after(call) <= sizes_.overdue + 2 * calls_an_item * pending &&
             counts[element(call)] == 1;
    };
    return std::ranges::find_if(order, waits) - order.begin();
  }

  void settle_subject(ValueId subject, std::span<const CallId> calls,
                      std::span<const CallId> order) {
    // A call in flight may turn out to have taken effect at any time since it began.
    Instant until = margin_;
    bool quiet = true;
    for (const CallId call : calls) {
      if (is_awaited(call)) until = std::min(until, calls_.invoked[call]);
      quiet &= calls_.returned[call] < margin_;
    }
    const auto is_recent = [&](CallId call) {
      return (is_answered(call) ? calls_.returned : calls_.invoked)[call] >= until;
    };
    std::size_t length = std::min<std::size_t>(
        std::ranges::find_if(order, is_recent) - order.begin(), before_pending_elements(order));
    quiet &= length == order.size();
    if (!quiet || standing(calls.front()) != Standing::retiring) {
      length -= std::min(length, sizes_.subject_margin);
      while (length > 0 && !is_answered(order[length - 1])) --length;
    }

    shelve_unanswered(calls, until);
    const bool settled = length == 0 || sequel_.settle(subject, order, length);
    for (std::size_t i = settled ? length : 0; i < order.size(); ++i) {
      standing(order[i]) = quiet && settled ? Standing::resting : Standing::active;
    }
    if (!settled || length == 0) return;
    Instant& dropped_until = setting_.past.open(calls_.values, subject).dropped_until;
    for (const CallId call : order.first(length)) {
      standing(call) = is_answered(call)         ? Standing::dropped
                       : in_flight(calls_, call) ? Standing::trusted
                                                 : Standing::used;
      const Instant end = (is_answered(call) ? calls_.returned : calls_.invoked)[call];
      dropped_until = std::max(dropped_until, end + 1);
    }
  }

  void shelve_unanswered(std::span<const CallId> calls, Instant until) {
    std::vector<CallId> unused;
    for (const CallId call : calls) {
      if (ordered_[call]) continue;
      const bool old = !in_flight(calls_, call) && calls_.invoked[call] < until;
      standing(call) = old ? Standing::shelved : Standing::active;
      if (old) unused.push_back(call);
    }
    if (unused.empty()) return;
    for (const CallId call : sequel_.idle_among(unused)) standing(call) = Standing::dropped;
  }

  Window& window_;
  const View& view_;
  const BoundModel& model_;
  const History& calls_;  ///< as the model reads them
  Sequel& sequel_;
  const Setting& setting_;
  const Sizes& sizes_;
  Instant margin_;
  std::vector<bool> ordered_;
  bool has_elements_ = window_.traits().has_elements();
};

}  // namespace

void settle(Window& window, const Bound& bound, Sequel& sequel, const Setting& setting,
            std::span<const CallId> order) {
  Settler(window, bound, sequel, setting).run(order);
}

void settle_lost(Window& window, Past& past, const Sizes& sizes) {
  const History& calls = window.calls;
  const Instant margin = start_of_margin(window, sizes);
  for (CallId call = 0; call < window.size(); ++call) {
    if (window.standing[call] != Standing::lost || calls.returned[call] >= margin) continue;
    const bool unanswered = calls.status[call] == Status::unanswered;
    window.standing[call] = unanswered ? Standing::used : Standing::dropped;
    Instant& until = past.open(calls.values, window.subject[call]).dropped_until;
    until = std::max(until, calls.returned[call] + 1);
  }
}

bool has_update_without_element(const BoundModel& model, std::span<const CallId> calls,
                                Watch& watch) {
  explaining::Entries others = entries_of(model.history(), calls);
  std::erase_if(others, [&](Entry entry) {
    return model.history().status[entry.call] != Status::ok || model.element(entry) != absent;
  });
  if (others.empty()) return false;
  explaining::Trials trials({}, 0, watch);
  return explaining::readers_among(model, others, trials).size() < others.size();
}

void note_elements(Window& window, Past& past, Watch& watch) {
  if (!window.traits().has_elements()) return;
  std::vector<CallId> dropped;
  for (CallId call = 0; call < window.size(); ++call) {
    if (window.standing[call] != Standing::dropped || window.calls.status[call] != Status::ok)
      continue;
    if (past.find(window.subject[call])->only_elements) dropped.push_back(call);
  }
  if (dropped.empty()) return;
  const Bound bound = window.bind(std::move(dropped));
  const BoundModel& model = *bound.model;
  const Partitions subjects = partition_by(model.history(), bound.view->subject_of);
  for (std::size_t p = 0; p < subjects.size(); ++p) {
    SubjectPast& subject = past.open(model.history().values, subjects.keys[p]);
    subject.only_elements = !has_update_without_element(model, subjects[p], watch);
    for (const CallId call : subjects[p]) {
      const ValueId element = model.element(entry_of(model.history(), call));
      if (element != absent)
        past.elements.insert(name_of(subject.scope, model.history().values, element));
    }
  }
}

}  // namespace plumbline::live
