// Reads the claims back out of a reason, and holds each to the history that it speaks of.

#include <algorithm>
#include <optional>

#include "explain/any_state.hpp"
#include "explain/replay.hpp"
#include "explain/weakening.hpp"
#include "explain/words.hpp"
#include "properties.hpp"

namespace plumbline::testing {
namespace {

class Claims {
 public:
  Claims(const BoundModel& model, const Result& result)
      : model_(model),
        history_(model.history()),
        result_(result),
        reason_(result.explanation->reason),
        failing_(result.explanation->failing.call),
        trials_({}, 0, watch_) {}

  std::string first_false() {
    if (says(" returned before the failing call began")) {
      const CallId call = named_before(" returned before the failing call began");
      if (history_.status[call] != Status::ok ||
          history_.returned[call] >= history_.invoked[failing_]) {
        return "that call did not return before the failing one began";
      }
    }
    const auto produces = [&](CallId call) {
      return call != failing_ && model_.produces(call, failing_).value_or(false);
    };
    const auto produces_in_time = [&](CallId call) {
      return produces(call) && history_.invoked[call] <= history_.returned[failing_];
    };
    if (says("No call that may have taken") &&
        std::ranges::any_of(result_.subject_calls, produces)) {
      return "some call produces what it saw";
    }
    if (says(", which began only after") &&
        (!produces(named_before(", which began only after")) ||
         std::ranges::any_of(result_.subject_calls, produces_in_time))) {
      return "what it saw is not from the future";
    }
    // The states of a window on cells are those of a few cells, which its model alone can replay.
    if (model_.from_any_state() != nullptr) return {};
    return says("the state was ") || says(" changed it to ") ? false_state() : "";
  }

 private:
  [[nodiscard]] bool says(std::string_view words) const {
    return reason_.find(words) != std::string::npos;
  }
  /// The call whose place stands last before some words.
  [[nodiscard]] CallId named_before(std::string_view words) const {
    const std::size_t end = reason_.rfind(')', reason_.find(words));
    const std::size_t begin = reason_.rfind('(', end) + 1;
    const std::string place = reason_.substr(begin, end - begin);
    return *std::ranges::find(result_.subject_calls, place,
                              [&](CallId call) { return history_.place(call); });
  }
  [[nodiscard]] bool says_state(std::string_view lead, const std::string& state) const {
    return state.size() > explaining::short_state || says(std::string(lead) + state);
  }

  /// A state is the real one along the reported order, unless the reason says otherwise.
  std::string false_state() {
    const Shrunk& shrunk = *result_.explanation->shrunk;
    const bool of_shrunk = reason_.starts_with("In the shrunk history, ") ||
                           shrunk.calls.size() == result_.subject_calls.size();
    std::shared_ptr<const BoundModel> start;
    if (of_shrunk && shrunk.initial) start = model_.starting_from(*shrunk.initial);
    if (of_shrunk && shrunk.from_any_state) start = explaining::from_any_state(model_);
    const auto entries = explaining::prefix_ending_in(
        history_, of_shrunk ? entries_of(shrunk) : entries_of(history_, result_.subject_calls),
        failing_);
    std::string fault =
        false_along(start ? *start : model_, entries, of_shrunk ? shrunk.order : result_.order);
    // A shrunk history that is the whole prefix may be told along either order.
    if (fault.empty() || shrunk.initial || (!of_shrunk && shrunk.calls.size() != entries.size()))
      return fault;
    return false_along(model_, entries,
                       of_shrunk && shrunk.from_any_state ? shrunk.order
                       : of_shrunk                        ? result_.order
                                                          : shrunk.order);
  }

  std::string false_along(const BoundModel& model, const explaining::Entries& entries,
                          const std::vector<CallId>& order) {
    explaining::Replay replay(model, entries, order, failing_, trials_);
    const auto words = [&](std::size_t p) { return replay.machine().describe(replay.state(p)); };
    const auto allows = [&](std::size_t p) {
      return !replay.step(replay.state(p), replay.failing_kind()).empty();
    };
    const auto position = [&](std::string_view after) -> std::size_t {
      return std::ranges::find(order, named_before(after)) - order.begin();
    };
    bool found = !says("the state was ") || says(" and not ");
    for (std::size_t p = 0; p <= replay.size() && !found; ++p) {
      found = !allows(p) && says_state("the state was ", words(p));
    }
    if (!found) return "the order has no such state, or the failing call is legal in it";
    for (const std::string_view change :
         {" changed it to ", " took effect", " are each possible"}) {
      if (!says(change)) continue;
      const std::size_t p = position(change);
      if (p >= replay.size() || !allows(p) || allows(p + 1)) return "that call did not rule it out";
      if (change == " changed it to " && !says_state(change, words(p + 1))) return "another change";
    }
    if (says(" had made it ")) {
      const std::size_t p = position(" had made it ");
      if (p >= replay.size() || !says_state(" had made it ", words(p + 1))) return "another source";
    }
    return says("It began as ") && !says_state("It began as ", words(0)) ? "another start" : "";
  }

  const BoundModel& model_;
  const History& history_;
  const Result& result_;
  const std::string& reason_;
  CallId failing_;
  Watch watch_{{}};
  explaining::Trials trials_;
};

}  // namespace

std::string false_sentence(const BoundModel& model, const Result& result) {
  const std::string fault = Claims(model, result).first_false();
  return fault.empty() ? "" : "the reason is false: " + fault;
}

}  // namespace plumbline::testing
