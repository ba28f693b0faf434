// The runtime monitor: it steps the automaton for the formula and for each open obligation.

#include <algorithm>
#include <utility>

#include <plumbline/ltl/monitor.hpp>

#include "bindings.hpp"

namespace plumbline::ltl {
namespace {

/// Past this, and past twice what is in use, residuals that are no longer needed are let go.
constexpr std::size_t residual_bytes = std::size_t{16} << 20;
constexpr std::size_t most_bindings_shown = 10;

}  // namespace

/// The formula holds if the main obligation, which has no captured values, and all the bindings do.
struct TermMonitor::Run {
  explicit Run(const Term& term) : program(compile(term)), valuation(program) { restart(); }

  void restart() {
    main = {automaton->start()};
    bindings = {};
    steady_stage = no_state;
    states = 0;
    validity = Validity::definitely_false;
  }

  /// False once the verdict is definite.
  [[gnu::always_inline]] bool step(const void* state, const void* previous) {
    valuation.look_at(state, previous, states++);
    const StateId reached = automaton->step(
        main.stage, [this](const Question& question) { return valuation.answer(question, main); });
    // Most states change nothing. Branching on that lets the processor overlap their lookups.
    if (reached == steady_stage && automaton->bytes() <= renew_at) [[likely]]
      return true;
    return settle(reached);
  }

  bool settle(StateId reached) {
    parts.clear();
    if (automaton->splits(reached)) {
      valuation.append_successors(*automaton, reached, main, parts);
    } else {
      main.stage = reached;
    }
    if (!bindings.empty()) bindings.step(*automaton, valuation);
    if (!parts.empty()) take_parts();
    validity = (*automaton)[main.stage].validity;
    if (!bindings.empty()) validity = validity & bindings.validity(*automaton);
    if (automaton->bytes() > renew_at) renew();
    steady_stage = bindings.empty() ? main.stage : no_state;
    return !is_definite(validity);
  }

  void take_parts() {
    auto part = parts.begin();
    main = automaton->uses(part->stage).captures.empty() ? std::move(*part++)
                                                         : Obligation{automaton->satisfied()};
    for (; part != parts.end(); ++part) bindings.add(*automaton, std::move(*part));
  }

  void renew() {
    auto renewed = std::make_unique<Automaton>(program);
    main.stage = renewed->adopt(*automaton, main.stage);
    bindings.move_to(*renewed, *automaton);
    automaton = std::move(renewed);
    renew_at = residual_bytes + 2 * automaton->bytes() + 64 * bindings.size();
  }

  /// The distinct residuals that must all hold.
  [[nodiscard]] std::vector<StateId> stages() const {
    std::vector<StateId> all = bindings.stages();
    all.insert(all.begin(), main.stage);
    return all;
  }

  [[nodiscard]] std::vector<TagId> blamed_tags() const {
    std::vector<TagId> tags;
    if (is_true(validity)) return tags;
    for (const StateId stage : stages()) {
      if ((*automaton)[stage].validity != validity) continue;
      collect_tags(automaton->residuals(), automaton->residual(stage), tags);
    }
    return tags;
  }

  Program program;
  Valuation valuation;
  std::unique_ptr<Automaton> automaton = std::make_unique<Automaton>(program);
  Obligation main;
  StateId steady_stage = no_state;  ///< the main stage, if staying in it leaves nothing to do
  Bindings bindings;
  std::vector<Obligation> parts;
  std::uint64_t states = 0;
  Validity validity = Validity::definitely_false;
  std::size_t renew_at = residual_bytes;
};

TermMonitor::TermMonitor(const Term& term) : run_(std::make_unique<Run>(term)) {}
TermMonitor::TermMonitor(TermMonitor&& other) noexcept = default;
TermMonitor& TermMonitor::operator=(TermMonitor&& other) noexcept = default;
TermMonitor::~TermMonitor() = default;

Validity TermMonitor::read(const void* states, std::size_t stride, std::size_t count,
                           const void* previous) {
  Run& run = *run_;
  if (run.states > 0 && is_definite(run.validity)) return run.validity;
  for (const auto* state = static_cast<const char*>(states); count > 0; --count, state += stride) {
    if (!run.step(state, previous)) break;
    previous = state;
  }
  return run.validity;
}

bool TermMonitor::compares() const { return run_->program.compares; }
Validity TermMonitor::validity() const { return run_->validity; }
std::uint64_t TermMonitor::states() const { return run_->states; }
std::size_t TermMonitor::open_bindings() const { return run_->bindings.size(); }
std::size_t TermMonitor::bytes() const { return run_->automaton->bytes(); }
void TermMonitor::reset() { run_->restart(); }

bool TermMonitor::requires_next() const {
  if (is_definite(validity())) return false;
  const std::vector<StateId> stages = run_->stages();
  return std::any_of(stages.begin(), stages.end(),
                     [&](StateId stage) { return (*run_->automaton)[stage].demands; });
}

std::vector<std::string> TermMonitor::tags() const {
  std::vector<std::string> names;
  for (const TagId tag : run_->blamed_tags()) {
    const std::string& name = run_->program.tags[tag].name;
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  return names;
}

Evaluation TermMonitor::evaluation() const {
  const Program& program = run_->program;
  Evaluation result{validity(), requires_next(), tags(), states(),
                    trail_of(program, run_->blamed_tags())};
  if (is_true(validity())) return result;
  const std::vector<Bindings::Held> blamed = run_->bindings.blamed(*run_->automaton, validity());
  for (std::size_t i = 0, steps = 0; i < blamed.size(); ++i) {
    const auto& [id, held] = blamed[i];
    steps += i == 0 || held.start != blamed[i - 1].held.start ? 1 : 0;
    if (steps > most_bindings_shown) {
      result.more_bindings = steps - most_bindings_shown;
      continue;
    }
    const Variable& variable = *program.variables[id].variable;
    const auto [value, line] = variable.show(held.capture.value.get());
    if (steps > result.bindings.size()) result.bindings.push_back({held.start, line});
    const std::string numbered = "value" + (id == 0 ? "" : std::to_string(id + 1));
    if (value)
      result.bindings.back().values.put(variable.name.empty() ? numbered : variable.name, *value);
  }
  return result;
}

std::string TermMonitor::residual() const {
  std::string text;
  for (const StateId stage : run_->stages()) {
    if (!text.empty()) text += " & ";
    describe(run_->automaton->residuals(), run_->automaton->residual(stage), text);
  }
  return text;
}

}  // namespace plumbline::ltl
