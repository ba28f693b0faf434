// The facts that the search may use, and the words in which calls are reported.

#include "check/model.hpp"

#include <algorithm>
#include <utility>

#include "check/machine.hpp"
#include "partition/interference.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

bool holds_no_unknown(const Calls& calls, const Relevance& relevance, bool open_start) {
  bool concrete = calls.usage().all_inputs && !open_start && !relevance.invents &&
                  calls.system().preconditions.empty();
  for (Index i = 0; i < calls.shapes().size(); ++i) {
    const CallShape& shape = calls.shapes()[i];
    if (!calls.occurs(i) || (!shape.anonymous && !calls.naming(shape.command).manifold)) continue;
    // The shrinker may take an answer away.
    concrete &= !may_answer(
        calls.system(), calls.shapes()[shape.unanswered],
        [](const Outcome& outcome) { return outcome.subject.effect == Effect::creates; });
  }
  return concrete;
}

}  // namespace

Analysis::Analysis(Specification given, const History& history, bool starts_open)
    : specification(std::move(given)),
      open_start(starts_open),
      calls(specification.system(), history),
      read(find_relevance(calls.system(), calls.usage())),
      shown(with_shown_fields(calls.system(), calls.usage(), read)),
      kind_reader(calls),
      grouping(calls, read, open_start) {}

Model::Model(std::shared_ptr<const Analysis> analysis, Approximation approximation,
             Grouping grouping, std::atomic<Imprecisions>* causes)
    : BoundModel(analysis->calls.history()),
      analysis_(std::move(analysis)),
      calls_(analysis_->calls),
      approximation_(approximation),
      grouping_(std::move(grouping)),
      causes_(causes),
      concrete_(!is_isolated() && holds_no_unknown(calls_, analysis_->read, open_start())) {
  if (approximation == Approximation::isolated)
    interferences_ = find_interferences(calls_, analysis_->read);
}

Model::Model(const std::shared_ptr<const Analysis>& analysis, std::vector<TrackedRow> rows,
             std::optional<Instant> until)
    : Model(analysis, Approximation::few_rows,
            Grouping(analysis->calls, calls_around(analysis->calls, analysis->read, rows, until),
                     analysis->calls.find_subject(rows.front().second)
                         .value_or(analysis->calls.nobody()))) {
  tracked_ = std::move(rows);
}

std::string Model::name() const { return "ESS specification " + system().name; }

std::string Model::initial() const { return open_start() ? "any state" : "an empty store"; }

Partitions Model::partitions() const { return partition_by(history(), grouping_.keys()); }

std::string Model::subject(ValueId key) const { return calls_.name_of(key).text(); }

std::unique_ptr<Machine> Model::machine() const { return std::make_unique<StoreMachine>(*this); }

/// A call is read-only if it changes no row and teaches nothing about a stored unknown.
Kind Model::facts_of(const CallKind& kind, Fidelity fidelity, bool joint) const {
  const Relevance& relevant = relevance(fidelity);
  const Index command = kind.shape.command;
  if (kind.vouched || !kind.flaw.empty() || !calls_.usage().called[command])
    return {.read_only = true};
  const bool learns = !concrete_ && (joint || analysis_->read.inspects[command]);
  const bool changes = may_answer(system(), kind.shape, [&](const Outcome& outcome) {
    return !relevant.is_inert(outcome) || (kind.request != none && outcome.replays == none);
  });
  return {.read_only = !relevant.any_fires && !is_isolated() && !changes &&
                       (!learns || kind.shape.outcome == none)};
}

std::string Model::describe(CallId call, bool with_output) const {
  const ValuePool& values = history().values;
  std::string words(last_segment(values.text(history().operation[call])));
  if (grouping_.is_joint(grouping_.keys()[call]) && !calls_.shape(call).anonymous) {
    words.append(" `").append(subject(calls_.subjects()[call])).append("`");
  }
  if (history().input[call] != absent)
    words.append(" ").append(to_json(values.value(history().input[call])));
  if (with_output && history().output[call] != absent)
    words.append(" -> ").append(values.text(history().output[call]));
  return words;
}

}  // namespace plumbline::ess
