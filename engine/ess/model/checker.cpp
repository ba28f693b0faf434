#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "ess/model/donors.hpp"
#include "ess/model/machine.hpp"
#include "ess/views/views.hpp"
#include "explain/explain.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

/// By Doubt.
constexpr std::array<std::string_view, 6> causes = {
    "a guard reads `now`, and a call has no decision_time; record it, in ess-history/2",
    "a guard reads a value that is absent, or a value comes from a row that does not exist, and "
    "the "
    "specification does not say what then happens",
    "no input was found that passes the guards as the answers require, and none was ruled out; "
    "record "
    "the inputs, in ess-history/3",
    "a call was answered with a replay, and no retry_of says which call it repeats; record it, or "
    "give the import adapter a `retry_of` pointer",
    "a guard reads a set of rows, of which an open start may hold any number",
    "the rows and values that a step may touch allow more cases than are followed; recording the "
    "inputs, in ess-history/3, leaves fewer"};

std::string why_unjudgeable(const System& system, const View& view) {
  if (!view.unsupported.empty()) return "the view " + view.unsupported;
  if (!view.params.empty()) return "the view has parameters";
  if (view.aggregates) return "the view is an aggregate";
  if (!has_textual_identity(system, view.entity)) return "the entity's identity is not textual";
  const Entity& entity = system.entities[view.entity];
  Row row(entity.fields.size(), undetermined());
  for (const Value& state : entity.states) {
    row[state_field] = state;
    if (evaluate(view.filter, {.row = row}) == Truth::unknown) {
      return "the view's filter cannot be decided from the state " + state.text() + " alone";
    }
  }
  return {};
}

/// Whether rows of an entity may come from something that is no call of the history.
bool has_unrecorded_rows(const Model& model, Index entity) {
  const System& system = model.system();
  const Relevance& relevance = model.relevance(Fidelity::merged);
  const auto makes_rows = [&](Index command, bool by_creating) {
    bool found = false;
    for (const Outcome& outcome : system.commands[command].outcomes) {
      for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
        const bool rekeys = effect.effect != Effect::deletes && removes(outcome, entity);
        found |= effect.entity == entity && ((rows != nullptr && rows->each) || rekeys ||
                                             (by_creating && effect.effect == Effect::creates));
      });
    }
    return found;
  };
  bool found = model.open_start();
  for (const Precondition& precondition : system.preconditions)
    found |= makes_rows(precondition.command, true);
  for (Index i = 0; i < system.bindings.size(); ++i)
    found |= relevance.fires[i] && makes_rows(system.bindings[i].command, true);
  for (Index i = 0; i < system.commands.size(); ++i)
    found |= relevance.runs[i] && makes_rows(i, model.calls().naming(i).manifold);
  return found;
}

/// One check of one history.
class Check {
 public:
  Check(Model& model, const CheckOptions& own, const Options& options, Watch& watch)
      : model_(model), own_(own), options_(options), watch_(watch), donors_(find_donors(model)) {
    if (!options_.budget) options_.budget = default_budget(model.history().size());
  }

  Result run(double started) && {
    place_donors(model_, donors_, options_, watch_);
    partitions_ = model_.partitions();
    result_ = decide_all(model_, partitions_, options_, watch_);
    if (result_.limit == Limit::model) name_causes();
    const bool violation = result_.verdict == Verdict::violation;
    if (model_.calls().has_reads()) judge_views();
    const std::string& unsupported = model_.relevance(Fidelity::merged).unsupported;
    if (result_.verdict == Verdict::violation && !unsupported.empty()) {
      throw Refusal("check.model-undetermined",
                    "the recorded calls do not explain the answers, and " + unsupported);
    }
    const double searched = watch_.elapsed_seconds();
    result_.search_seconds = searched - started - result_.shrink_seconds;
    if (violation) {
      explain(model_, options_, watch_, result_);
      result_.shrink_seconds = watch_.elapsed_seconds() - searched;
    }
    return std::move(result_);
  }

 private:
  /// Searches the undecided subject again, alone, so that only its own doubts are noted.
  void name_causes() {
    model_.take_doubts();
    decide(model_, entries_of(model_.history(), result_.subject_calls), options_, watch_);
    const Doubts doubts = model_.take_doubts();
    const std::string start = "Only steps that may not be possible explain the subject `" +
                              result_.subject.value_or("") + "`: ";
    for (const Doubt refused : {Doubt::clock, Doubt::undecided_guard}) {
      if ((doubts & bit_of(refused)) != 0 &&
          doubts <= (bit_of(Doubt::clock) | bit_of(Doubt::undecided_guard))) {
        throw Refusal("check.model-undetermined",
                      "only steps that may not be possible explain the subject `" +
                          result_.subject.value_or("") +
                          "`: " + std::string(causes[static_cast<std::size_t>(refused)]));
      }
    }
    for (std::size_t doubt = 0; doubt < causes.size(); ++doubt) {
      if ((doubts >> doubt & 1) != 0)
        result_.notes.push_back(start + std::string(causes[doubt]) + ".");
    }
  }

  /// The donors of an entity that the judge of reads does not share out.
  [[nodiscard]] std::size_t other_donors(Index entity) const {
    return static_cast<std::size_t>(
        std::count_if(donors_.begin(), donors_.end(), [&](CallId donor) {
          return !is_lost_creation(model_, donor) &&
                 model_.calls().naming(model_.calls().shape(donor).command).addresses[0].entity ==
                     entity;
        }));
  }

  /// How many of the rows that reads of an entity list are no call's subject.
  [[nodiscard]] std::size_t unnamed_rows(Index entity) const {
    const History& history = model_.history();
    std::unordered_set<ValueId> rows;
    for (const EssDetail& detail : history.ess ? history.ess->details : std::vector<EssDetail>()) {
      const Index view =
          index_of(model_.system().views, history.values.text(history.operation[detail.call]));
      if (view == none || model_.system().views[view].entity != entity) continue;
      for (const ValueId row : history.values.items(detail.rows)) rows.insert(row);
    }
    for (const ValueId subject : model_.calls().subjects()) rows.erase(subject);
    return rows.size();
  }

  void judge_views() {
    const System& system = model_.system();
    ViewRules rules{.crosses_rows = model_.grouping().crosses_rows(), .settle = own_.settle};
    for (const View& view : system.views) {
      ReadableView& readable = rules.views.emplace_back(
          ReadableView{view.name, view.read_your_writes, why_unjudgeable(system, view)});
      readable.unrecorded_rows =
          readable.unjudgeable.empty() &&
          (has_unrecorded_rows(model_, view.entity) ||
           (other_donors(view.entity) > 0 && unnamed_rows(view.entity) <= donors_.size()));
    }
    rules.sight = [&system](Machine& machine, StateId state, std::size_t view, ValueId subject) {
      return static_cast<StoreMachine&>(machine).sight(state, system.views[view], subject);
    };
    std::copy_if(donors_.begin(), donors_.end(), std::back_inserter(rules.lost_creations),
                 [&](CallId donor) { return is_lost_creation(model_, donor); });
    judge_reads(model_, partitions_, rules, options_, watch_, result_);
    if (result_.read && result_.read->anomaly != "duplicate-row") doubt_read();
  }

  /// A read is no violation if a donor that lies in another partition may explain it.
  void doubt_read() {
    const Index entity =
        model_.system().views[index_of(model_.system().views, result_.read->view)].entity;
    if (model_.grouping().is_whole(entity) || other_donors(entity) == 0) return;
    const Calls& calls = model_.calls();
    const bool may_change = std::any_of(donors_.begin(), donors_.end(), [&](CallId donor) {
      return calls.command(donor).subject.entity == entity;
    });
    const bool created =
        std::any_of(result_.subject_calls.begin(), result_.subject_calls.end(), [&](CallId call) {
          const Shape& shape = calls.shape(call);
          return calls.is_command(call) && shape.outcome != none &&
                 creates(calls.command(call).outcomes[shape.outcome], entity) &&
                 model_.subject(calls.subjects()[call]) == result_.read->subject;
        });
    if (!may_change && (created || !result_.read->shown || unnamed_rows(entity) > donors_.size()))
      return;
    result_.verdict = Verdict::unknown;
    result_.limit = Limit::model;
    result_.notes.push_back("Only a call that names no subject may explain what " +
                            model_.history().place(result_.read->call) + " read of `" +
                            result_.read->subject +
                            "`; record the subjects of calls that never answered.");
    result_.read.reset();
    result_.explanation.reset();
  }

  Model& model_;
  const CheckOptions& own_;
  Options options_;
  Watch& watch_;
  std::vector<CallId> donors_;
  Partitions partitions_;
  Result result_;
};

class SpecificationChecker final : public Checker {
 public:
  SpecificationChecker(Specification specification, const CheckOptions& options)
      : specification_(std::move(specification)), options_(options) {}

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    const double started = watch.elapsed_seconds();
    auto model = std::make_unique<Model>(specification_, history, options_.open_start);
    Result result = Check(*model, options_, options, watch).run(started);
    return {std::move(model), std::move(result)};
  }

 private:
  Specification specification_;
  CheckOptions options_;
};

}  // namespace

std::uint64_t default_budget(std::size_t calls) {
  return std::max<std::uint64_t>(1'000'000, 1'000 * calls);
}

std::unique_ptr<Checker> make_checker(Specification specification, const CheckOptions& options) {
  return std::make_unique<SpecificationChecker>(std::move(specification), options);
}

}  // namespace plumbline::ess
