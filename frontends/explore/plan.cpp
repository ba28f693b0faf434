#include "plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include <fmt/format.h>

#include <plumbline/files.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::exploring {
namespace {

using ConditionKind = ess::Condition::Kind;

/// A suite is compiled from one ir.json, so a pair that differs means that one of them is stale.
ess::Specification load_checked(const std::string& path) {
  ess::Specification specification = ess::Specification::load(path);
  const std::string suite = std::filesystem::path(path).replace_filename("suite.json");
  std::error_code error;
  if (!path.ends_with(".json") || !std::filesystem::exists(suite, error)) return specification;
  const std::string text = read_file(suite);
  std::string expected;
  try {
    expected = parse_json(text)["provenance"]["spec_digest"].text();
  } catch (const Refusal& refusal) {
    throw Refusal("explore.suite-unreadable", suite + ": " + refusal.what());
  }
  if (expected == specification.digest()) return specification;
  throw Refusal(
      "explore.digest-mismatch",
      fmt::format("{} has the digest {}, but `provenance.spec_digest` in {} is {}; "
                  "generate both again, or move the suite away",
                  path, specification.digest(), suite, expected.empty() ? "missing" : expected));
}

std::string correlation_of(std::string_view system) {
  std::string words;
  for (const char c : system) {
    if ((c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z')) {
      words += c;
    } else if (!words.empty() && words.back() != '-') {
      words += '-';
    }
  }
  if (words.empty()) words = "ess";
  return words + (words.back() == '-' ? "" : "-") + "000001";
}

template <class Declaration>
std::vector<const Declaration*> sorted_by_name(const std::vector<Declaration>& declarations) {
  std::vector<const Declaration*> sorted;
  sorted.reserve(declarations.size());
  for (const Declaration& declaration : declarations) sorted.push_back(&declaration);
  std::sort(sorted.begin(), sorted.end(), [](auto* a, auto* b) { return a->name < b->name; });
  return sorted;
}

std::string first_actor(const ess::System& system, const ess::Command& command) {
  for (const ess::Actor* actor : sorted_by_name(system.actors)) {
    for (const Index may : actor->may) {
      if (&system.commands[may] == &command) return actor->name;
    }
  }
  return {};
}

/// What ESS's explorers do not execute in a condition.
std::string condition_past_ess(const ess::Condition& condition, Mode mode) {
  const ConditionKind kind = condition.kind;
  const bool needs_row = kind == ConditionKind::subject || kind == ConditionKind::existing_instance;
  if (kind == ConditionKind::input_absent || kind >= ConditionKind::related_absent ||
      (mode == Mode::concurrent && needs_row)) {
    return "has a `" + condition.written_kind + "` condition";
  }
  if (condition.input.searches_text || condition.row.searches_text) return "searches a text";
  return {};
}

std::string effect_past_ess(const ess::Command& command, const ess::Outcome& outcome, Mode mode) {
  const ess::Effect effect = outcome.subject.effect;
  if (command.existing_instance != none && effect == ess::Effect::creates &&
      (outcome.subject.entity != command.creation.entity ||
       outcome.instance != command.creation.input)) {
    return "creates another row than the one that `existing_instance` asks about";
  }
  if (effect == ess::Effect::deletes) return "deletes its subject";
  if (mode == Mode::concurrent) return effect == ess::Effect::preserves ? "preserves a row" : "";
  if (!outcome.affects.empty()) return "has `affects`";
  if (outcome.instances) {
    if (outcome.instances->effect == ess::Effect::deletes) return "deletes selected rows";
    if (outcome.instances->filter.searches_text) return "searches a text";
  }
  return outcome.replays != none ? "has `replays`" : "";
}

bool changes_rows(const ess::Outcome& outcome) {
  const ess::Effect effect = outcome.subject.effect;
  return (effect != ess::Effect::nothing && effect != ess::Effect::preserves) ||
         outcome.instances || !outcome.affects.empty();
}

/// A binding runs when the implementation likes, so after it no one state can be expected.
std::string row_changing_binding(const ess::System& system, const ess::Outcome& outcome) {
  for (const ess::Binding& binding : system.bindings) {
    const auto triggers = [&](const ess::Emission& event) {
      return event.message == binding.event;
    };
    if (binding.command == none ||
        std::none_of(outcome.emits.begin(), outcome.emits.end(), triggers)) {
      continue;
    }
    const std::vector<ess::Outcome>& invoked = system.commands[binding.command].outcomes;
    if (std::any_of(invoked.begin(), invoked.end(), changes_rows)) {
      return "triggers the binding `" + binding.name +
             "`, which changes rows at a time that only a concurrent run allows for";
    }
  }
  return {};
}

std::string outcome_exclusion(const Plan& plan, const ess::Command& command,
                              const ess::Outcome& outcome, Mode mode) {
  if (!plan.options.ess_subset) {
    return mode == Mode::sequential ? row_changing_binding(plan.system, outcome) : "";
  }
  if (outcome.one_time_response) {
    throw Refusal("explore.one-time-response",
                  "`" + command.name + "` has a one-time response, and ESS explores no such " +
                      "specification; explore it without the ESS subset");
  }
  const std::string reason = condition_past_ess(outcome.condition, mode);
  return reason.empty() ? effect_past_ess(command, outcome, mode) : reason;
}

/// Returns why the command is excluded, or nothing.
std::string plan_command(const Plan& plan, Mode mode, CommandPlan& planned) {
  const ess::Command& command = *planned.command;
  if (!command.unsupported.empty()) return command.unsupported;
  planned.actor = first_actor(plan.system, command);
  const auto top_level = [](const ess::Address& address) {
    return address && address.input.members.empty() ? address.input.field : none;
  };
  planned.subject_input = top_level(command.subject);
  if (command.existing_instance != none) planned.creation_input = top_level(command.creation);
  for (const ess::Outcome& outcome : command.outcomes) {
    planned.reads_other_rows |= outcome.condition.kind >= ConditionKind::related_absent;
    planned.replays |= outcome.replays != none;
  }

  for (const ess::Outcome& outcome : command.outcomes) {
    const std::string reason = outcome_exclusion(plan, command, outcome, mode);
    if (!reason.empty()) return "outcome `" + outcome.name + "` " + reason;
  }
  if (std::string reason = plan_input(plan, mode, planned); !reason.empty()) return reason;
  const bool needs_actor =
      mode == Mode::sequential && (plan.options.ess_subset || !plan.system.actors.empty());
  return needs_actor && planned.actor.empty() ? "no actor may send it" : "";
}

std::string view_exclusion(const ess::View& view, bool ess_subset, Mode mode) {
  if (!view.unsupported.empty()) return view.unsupported;
  if (!view.params.empty()) return "it has parameters";
  if (view.aggregates && (ess_subset || mode == Mode::concurrent)) return "it has aggregates";
  return ess_subset && view.filter.searches_text ? "its filter searches a text" : "";
}

ViewPlan plan_view(const ess::View& view) {
  ViewPlan planned{&view};
  for (Index column = 0; column < view.columns.size() && !view.aggregates; ++column) {
    if (view.columns[column].source == ess::identity_field) planned.identity_column = column;
  }
  return planned;
}

}  // namespace

Plan::Plan(const Options& given, Mode mode)
    : options(given),
      specification(given.specification ? *given.specification : load_checked(given.path)),
      system(specification.system()),
      correlation(correlation_of(system.name)) {
  if (options.seeds == 0 || options.steps == 0) {
    throw Refusal("explore.options", "`seeds` and `steps` must be at least 1");
  }
  if (!options.ltl_entity.empty()) {
    ltl_entity = ess::index_of(system.entities, options.ltl_entity);
    std::string names;
    for (const ess::Entity& entity : system.entities) names += " `" + entity.name + "`";
    if (ltl_entity == none) {
      throw Refusal("explore.options", "no entity is named `" + options.ltl_entity +
                                           "`; the specification has" +
                                           (names.empty() ? " none" : names));
    }
  }
  if (!options.now.empty()) {
    const std::optional<Value> seconds = ess::parse_instant(options.now);
    if (!seconds || !seconds->is(Value::Type::integer)) {
      throw Refusal("explore.options",
                    "`now` must be a whole second, such as 2030-01-01T00:00:00Z");
    }
    fixed_now = seconds->integer();
  }
  for (const ess::Command* command : sorted_by_name(system.commands)) {
    CommandPlan planned{.command = command, .first_outcome = outcomes};
    outcomes += command->outcomes.size();
    for (const ess::Outcome& outcome : command->outcomes) {
      const ess::Condition& condition = outcome.condition;
      for (const auto* guard : {&condition.input, &condition.row, &condition.selection.filter}) {
        now_offsets.insert(guard->now_offsets.begin(), guard->now_offsets.end());
      }
    }
    if (std::string reason = plan_command(*this, mode, planned); reason.empty()) {
      included.push_back(commands.size());
    } else {
      excluded_commands.push_back({command->name, std::move(reason)});
    }
    commands.push_back(std::move(planned));
  }
  for (const ess::View* view : sorted_by_name(system.views)) {
    if (std::string reason = view_exclusion(*view, options.ess_subset, mode); reason.empty()) {
      views.push_back(plan_view(*view));
    } else {
      excluded_views.push_back({view->name, std::move(reason)});
    }
  }
}

std::int64_t Plan::read_clock() const { return fixed_now.value_or(std::time(nullptr)); }

// A sixth of the margin is left for the step that is about to begin.
bool Plan::is_outdated(std::int64_t now) const {
  return !now_offsets.empty() && std::abs(read_clock() - now) > clock_margin * 5 / 6;
}

void require_not_cancelled(const std::atomic<bool>* cancel) {
  if (cancel != nullptr && *cancel) throw Refusal("explore.cancelled", "the run was interrupted");
}

std::unique_ptr<Target> begin_scenario(const MakeTarget& make_target, const Scenario& scenario) {
  try {
    std::unique_ptr<Target> target = make_target();
    if (!target) throw std::runtime_error("the factory gave no target");
    target->begin(scenario);
    return target;
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    throw Refusal("target.begin", scenario.name + " could not begin: " + error.what());
  }
}

void end_scenario(Target& target, const Scenario& scenario) {
  try {
    target.end(scenario);
  } catch (const std::exception& error) {
    if (dynamic_cast<const Refusal*>(&error) != nullptr) throw;
  }
}

}  // namespace plumbline::exploring
