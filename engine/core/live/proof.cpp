// Take any order of the whole history, and cut it at the instant by which all dropped calls had
// returned. What follows the cut is an order of calls that are still here: all that began later,
// some of those that were then in flight, and some of the unanswered ones. It starts in a state
// that is not known. So if no such order exists from any state, the history is a violation.

#include "live/proof.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cells/refutation.hpp"
#include "explain/any_state.hpp"
#include "explain/explain.hpp"
#include "explain/weakening.hpp"
#include "live/carried_model.hpp"
#include "live/settling.hpp"

namespace plumbline::live {
namespace {

using explaining::Entries;

/// The real model from any state.
class UnstartedModel final : public WrappedModel {
 public:
  using WrappedModel::WrappedModel;

  [[nodiscard]] Partitions partitions() const override { return real().partitions(); }
  [[nodiscard]] std::string subject(ValueId key) const override { return real().subject(key); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override { return any_->machine(); }
  [[nodiscard]] const std::shared_ptr<const BoundModel>& any() const { return any_; }

 private:
  std::shared_ptr<const BoundModel> any_ = explaining::from_any_state(real());
};

class Prover {
 public:
  Prover(Window& window, const Past& past, const Suspicion& suspicion, Effort effort,
         const Options& options, Watch& watch)
      : window_(window),
        past_(past),
        subject_(*past.find(suspicion.subject)),
        suspicion_(suspicion),
        options_(options),
        watch_(watch),
        steps_((steps_a_proof + proof_steps_a_call * suspicion.calls.size()) /
               (effort == Effort::quick ? quick_proofs_a_proof : 1)) {}

  std::unique_ptr<Finding> prove() {
    std::unique_ptr<Finding> found;
    if (window_.traits().has_elements() && subject_.only_elements) found = on_fresh_elements();
    if (!subject_.possible.empty()) found = from_possible_states();
    if (!found) found = after_the_cut();
    if (found && found->result.explanation) add_suspicion(*found);
    return found;
  }

 private:
  /// That earlier calls pass without the dropped ones shows nothing about them. Only the check from
  /// the carried state can say so.
  void add_suspicion(Finding& found) const {
    Explanation& explanation = *found.result.explanation;
    const bool same = found.view->origin[explanation.failing.call] == suspicion_.failing;
    explanation.mistakes = same ? suspicion_.mistakes : std::vector<std::string>();
    if (explanation.certainty != Certainty::guess) {
      explanation.certainty = same && suspicion_.fails_first ? Certainty::first : Certainty::fails;
    }
    if (!same || !found.result.order.empty()) return;
    for (const CallId call : suspicion_.order) {
      const CallId id = id_in(*found.view, call);
      if (std::ranges::binary_search(found.result.subject_calls, id))
        found.result.order.push_back(id);
    }
  }

  std::unique_ptr<Finding> after_the_cut() {
    std::unique_ptr<Finding> found =
        dynamic_cast<const cells::Program*>(&window_.sample()) != nullptr ? on_cells()
                                                                          : from_any_state();
    return found ? explained(std::move(found)) : nullptr;
  }

  /// Completes a result that has its subject and its window.
  std::unique_ptr<Finding> explained(std::unique_ptr<Finding> found) {
    Result& result = found->result;
    result.verdict = Verdict::violation;
    result.model = found->model->name();
    result.initial = found->model->initial();
    result.notes = found->view->calls.notes;
    result.decided_by = {"search"};
    result.subjects_failing = 1;
    explain(*found->model, options_, watch_, result);
    if (result.explanation && result.explanation->shrunk) review_shrunk(*found);
    return found;
  }

  /// The view has the calls that began before the cut as unanswered. The proof may need to know
  /// when they ended, and a shrunk history without that is none.
  void review_shrunk(Finding& found) const {
    Explanation& explanation = *found.result.explanation;
    Entries entries;
    bool has_opened = false;
    for (const CitedCall& cited : explanation.shrunk->calls) {
      const bool opened = found.model->history().status[cited.call] != Status::ok &&
                          window_.calls.status[found.view->origin[cited.call]] == Status::ok;
      entries.push_back({cited.call, opened ? Role::open : cited.role});
      has_opened |= opened;
    }
    if (!has_opened) return;
    std::ranges::sort(entries, explaining::by_call);
    if (explaining::refuted(decide(*found.model, entries, {.budget = steps_}, watch_))) {
      found.result.notes.emplace_back(
          "Calls that began among the dropped ones are shown as unanswered.");
      return;
    }
    explanation = {
        .failing = explanation.failing,
        .certainty = explanation.certainty,
        .reason = "No order of the calls that were kept explains them all, whatever came before."};
  }

  /// `no_call` if the view does not have the call.
  static CallId id_in(const View& view, CallId call) {
    return std::ranges::binary_search(view.origin, call) ? id_among(view.origin, call) : no_call;
  }

  // Deleting all the calls on one element keeps a container's history valid, and so does deleting a
  // read. That leaves no dropped call, so what is left starts from the initial state.
  std::unique_ptr<Finding> on_fresh_elements() {
    std::vector<CallId> fresh;
    {
      const Bound all = window_.bind(suspicion_.calls);
      const History& calls = all.model->history();
      std::vector<CallId> ids(calls.size());
      std::iota(ids.begin(), ids.end(), 0);
      if (has_update_without_element(*all.model, ids, watch_)) return nullptr;
      for (const CallId call : ids) {
        const ValueId element = all.model->element(entry_of(calls, call));
        if (element == absent ||
            !past_.elements.may_hold(name_of(subject_.scope, calls.values, element))) {
          fresh.push_back(all.view->origin[call]);
        }
      }
    }
    Bound bound = window_.bind(std::move(fresh));
    auto found = std::make_unique<Finding>(std::move(bound.view));
    found->model = std::move(bound.model);
    Options limited = options_;
    limited.budget = 2 * steps_;
    found->result = check(*found->model, limited, watch_);
    return found->result.verdict == Verdict::violation ? std::move(found) : nullptr;
  }

  /// The view has the calls that began before the cut as unanswered. Here they are optional.
  [[nodiscard]] Entries entries_across_cut(const Finding& found,
                                           std::span<const CallId> ids) const {
    const History& calls = found.model->history();
    Entries entries = entries_of(calls, ids);
    for (Entry& entry : entries) {
      const bool answered = window_.calls.status[found.view->origin[entry.call]] == Status::ok;
      if (entry.role == Role::open && answered && !in_flight(calls, entry.call)) {
        entry.role = Role::optional;
      }
    }
    return entries;
  }

  std::unique_ptr<Finding> from_possible_states() {
    Bound bound = window_.bind(suspicion_.calls, subject_.possible_at);
    auto found = std::make_unique<Finding>(std::move(bound.view));
    const History& calls = bound.model->history();
    found->subjects = partition_by(calls, found->view->subject_of);
    if (found->subjects.size() == 0) return nullptr;
    found->starts = std::make_unique<Starts>(past_, found->view->subject_of, found->subjects,
                                             Starts::From::possible_states);
    dynamic_cast<Resumable&>(*bound.model).resume(*found->starts);
    found->model = std::move(bound.model);
    // The calls alone give the better explanation, so the window comes second.
    const Options limited{.budget = 2 * steps_, .witness = false};
    Result& result = found->result;
    const Partitions partitions = found->model->partitions();
    result = decide_all(*found->model, partitions, limited, watch_);
    if (result.verdict == Verdict::violation) return explained(std::move(found));

    Entries cut = explaining::window_between(calls, entries_across_cut(*found, partitions[0]),
                                             subject_.possible_at, never);
    Decision decision = decide(*found->model, cut, limited, watch_);
    if (decision.verdict != Verdict::violation) return nullptr;
    result = {.steps = decision.steps,
              .subject = found->model->subject(partitions.keys[0]),
              .subject_calls = {partitions[0].begin(), partitions[0].end()},
              .window = {std::move(cut), nullptr, true}};
    if (decision.reach.deadline != no_call) result.suspects = {decision.reach.deadline};
    return explained(std::move(found));
  }

  std::unique_ptr<Finding> from_any_state() {
    Bound bound = window_.bind(suspicion_.calls, subject_.dropped_until);
    auto found = std::make_unique<Finding>(std::move(bound.view));
    const auto model = std::make_shared<UnstartedModel>(std::move(bound.model));
    found->model = model;
    const CallId failing = id_in(*found->view, suspicion_.failing);
    const Partitions partitions = model->partitions();
    for (std::size_t p = 0; p < partitions.size(); ++p) {
      if (failing != no_call && !std::ranges::binary_search(partitions[p], failing)) continue;
      const Entries entries = entries_across_cut(*found, partitions[p]);
      Result& result = found->result;
      if (failing == no_call || !refute_before(failing, *model, entries, result)) {
        if (!refute_between(subject_.dropped_until, never, *model, entries, result)) continue;
        if (!result.suspects.empty())
          refute_before(result.suspects.back(), *model, entries, result);
      }
      result.subject = model->subject(partitions.keys[p]);
      result.subject_calls.assign(partitions[p].begin(), partitions[p].end());
      return found;
    }
    return nullptr;
  }

  bool refute_before(CallId failing, const UnstartedModel& model, const Entries& entries,
                     Result& result) {
    const History& calls = model.history();
    const auto place = static_cast<std::size_t>(
        std::ranges::lower_bound(entries, failing, {}, &Entry::call) - entries.begin());
    for (const std::size_t width : proof_widths) {
      const Instant begin = calls.invoked[entries[place - std::min(place, width)].call];
      if (refute_between(std::max(begin, subject_.dropped_until), calls.returned[failing], model,
                         entries, result)) {
        return true;
      }
      if (width >= place) break;
    }
    return false;
  }

  bool refute_between(Instant begin, Instant end, const UnstartedModel& model,
                      const Entries& entries, Result& result) {
    Entries cut = explaining::window_between(model.history(), entries, begin, end);
    if (std::ranges::count(cut, Role::mandatory, &Entry::role) == 0) return false;
    explaining::Trials trials({}, 0, watch_);
    Decision decision;
    trials.within({2 * steps_, steps_}, [&] {
      cut = explaining::without_idle(cut, explaining::readers_among(model, cut, trials));
      cut = explaining::without_irrelevant(*model.any(), std::move(cut), trials);
      decision = trials.run(*model.any(), cut);
    });
    result.steps += decision.steps;
    if (!explaining::refuted(decision)) return false;
    result.window = {std::move(cut), model.any()};
    result.suspects = std::move(decision.suspects);
    if (decision.reach.deadline != no_call) result.suspects = {decision.reach.deadline};
    return true;
  }

  // Only the cells that may have been written before the cut start unknown. The calls that were in
  // flight there count as unanswered, which allows more than making them optional would.
  std::unique_ptr<Finding> on_cells() {
    const CarriedCells* carried = carried_cells(&subject_);
    if (carried == nullptr || suspicion_.evidence.empty()) return nullptr;
    std::unique_ptr<Finding> found =
        bind_cells(carried->wrote_anywhere ? Assuming::nothing_at_all : Assuming::nothing);
    const auto model = [&]() -> auto& { return dynamic_cast<const CarriedModel&>(*found->model); };
    // A step that must be run in each state may have written any cell.
    if (std::ranges::any_of(found->subjects.calls, [&](CallId call) {
          return model().history().invoked[call] < subject_.dropped_until &&
                 model().store().action(call).writes_anywhere();
        })) {
      found.reset();
      found = bind_cells(Assuming::nothing_at_all);
    }

    const CallId failing = id_in(*found->view, suspicion_.failing);
    const Partitions groups = model().partitions();
    std::size_t p = 0;
    while (p < groups.size() && !std::ranges::binary_search(groups[p], failing)) ++p;
    if (p == groups.size()) return nullptr;
    found->result.subject = model().subject(groups.keys[p]);
    found->result.subject_calls.assign(groups[p].begin(), groups[p].end());
    if (!by_projection(model(), *found) || found->starts->missed != no_call) return nullptr;
    return found;
  }

  std::unique_ptr<Finding> bind_cells(Assuming assuming) {
    Bound bound = window_.bind(suspicion_.calls, subject_.dropped_until);
    auto found = std::make_unique<Finding>(std::move(bound.view));
    found->subjects = partition_by(bound.model->history(), found->view->subject_of);
    found->starts = std::make_unique<Starts>(past_, found->view->subject_of, found->subjects);
    found->model = std::make_shared<CarriedModel>(std::move(bound.model), *found->starts, assuming);
    found->model->prepare(watch_);
    return found;
  }

  bool by_projection(const CarriedModel& model, Finding& found) {
    Result& result = found.result;
    const Entries entries = entries_of(model.history(), result.subject_calls);
    Meter meter(watch_);
    cells::Inference inference;
    inference.load(model.store(), entries, false, meter);
    std::vector<cells::Citation> cited;
    for (const CallId call : suspicion_.evidence) {
      const CallId id = id_in(*found.view, call);
      if (!std::ranges::binary_search(result.subject_calls, id)) continue;
      const cells::Member member = id_among(result.subject_calls, id);
      cited.push_back({member, cells::no_cell});
      for_each_cell(model.store().action(id),
                    [&](cells::CellId cell) { cited.push_back({member, cell}); });
    }
    cells::Refutation refutation(model, inference, meter);
    refutation.start();
    refutation.suspect(cited);
    for (const std::uint64_t share : {256, 16, 1}) {
      if (!refutation.has_cases()) break;
      std::optional<cells::Refuted> refuted =
          refutation.take_turn(steps_ / share, proof_widths[0] / 4);
      if (!refuted) continue;
      result.steps = refutation.steps();
      result.window = std::move(refuted->window);
      result.suspects = {refuted->obstacle != no_call ? refuted->obstacle
                                                      : id_in(*found.view, suspicion_.failing)};
      return true;
    }
    return false;
  }

  Window& window_;
  const Past& past_;
  const SubjectPast& subject_;
  const Suspicion& suspicion_;
  const Options& options_;
  Watch& watch_;
  std::uint64_t steps_;
};

}  // namespace

std::unique_ptr<Finding> prove(Window& window, const Past& past, const Suspicion& suspicion,
                               Effort effort, const Options& options, Watch& watch) {
  return Prover(window, past, suspicion, effort, options, watch).prove();
}

}  // namespace plumbline::live
