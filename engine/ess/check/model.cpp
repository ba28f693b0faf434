// The facts that the search may use, and the words in which calls and mistakes are reported.

#include "check/model.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "check/machine.hpp"
#include "partition/interference.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

std::string_view last_segment(std::string_view name) {
  return name.substr(name.find_last_of("./") + 1);
}

/// The letters and digits of a name's last segment, in lower case.
std::string skeleton(std::string_view name) {
  std::string letters;
  for (const char c : last_segment(name)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) letters += static_cast<char>(c | 0x20);
  }
  return letters;
}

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

std::string Model::undeclared_answer(CallId call) const {
  const Command& command = calls_.command(call);
  const std::string_view answer = history().values.text(history().output[call]);
  std::string words = "`" + command.name + "` declares no outcome " + excerpt(answer) + ". ";
  std::string names;
  for (const Outcome& outcome : command.outcomes) {
    if (skeleton(outcome.name) == skeleton(answer)) {
      return words + "An outcome is recorded by its short name, exactly as declared: `" +
             outcome.name + "`.";
    }
    names.append(names.empty() ? "`" : ", `").append(outcome.name).append("`");
  }
  return words + "It declares " + names + ".";
}

std::string Model::missing_creation(CallId call, std::span<const CallId> partition) const {
  const Command& command = calls_.command(call);
  const CallShape& shape = calls_.shape(call);
  const Address& address = command.subject ? command.subject : command.creation;
  const auto is_subject = [&](const TrackedRow& row) {
    return row.first == address.entity &&
           calls_.find_subject(row.second) == calls_.subjects()[call];
  };
  if (open_start() || (is_isolated() && std::ranges::none_of(tracked_, is_subject)) || !address ||
      shape.anonymous || grouping_.is_prepared(grouping_.keys()[call]) ||
      shape.outcome == command.missing_row ||
      (!command.subject && shape.outcome != command.existing_instance) ||
      (command.outcomes[shape.outcome].subject.entity == none && !command.reads_subject &&
       shape.outcome != command.wrong_state && shape.outcome != command.existing_instance)) {
    return {};
  }
  const auto may_create = [&](CallId other) {
    return may_answer(system(), calls_.shape(other),
                      [&](const Outcome& one) { return creates(one, address.entity); });
  };
  const ValueId key = calls_.subjects()[call];
  const bool created = std::any_of(partition.begin(), partition.end(), [&](CallId other) {
    return may_create(other) && (calls_.subjects()[other] == key || calls_.shape(other).anonymous);
  });
  if (created) return {};
  if (subject(key).empty())
    return "Its subject_key is empty, so it names no row. Record the identity that it addressed.";
  bool lost = false;
  for (CallId other = 0; other < history().size() && !lost; ++other) {
    lost = calls_.is_command(other) && calls_.shape(other).anonymous && may_create(other);
  }
  return "No call creates the subject " + excerpt(subject(key)) +
         (lost ? ", and each creation that names no subject came too late or is needed by another"
               : "") +
         ". If the history begins in mid-life, say so (--open-start).";
}

std::string Model::mistake(CallId failing, std::span<const CallId> partition) const {
  if (!calls_.is_command(failing) || history().status[failing] != Status::ok) return {};
  const CallShape& shape = calls_.shape(failing);
  if (shape.undeclared) return undeclared_answer(failing);
  const CallKind kind = kind_reader().kind_of({failing, Role::mandatory}, analysis_->read);
  if (!kind.flaw.empty()) return "Whatever the state, the failing call " + kind.flaw + ".";
  if (calls_.command(failing).outcomes[shape.outcome].replays != none &&
      calls_.request_of(failing) == no_call) {
    return "A replay repeats the answer to an earlier call of the same request, and no retry_of "
           "links the "
           "failing call to one.";
  }
  return missing_creation(failing, partition);
}

}  // namespace plumbline::ess
