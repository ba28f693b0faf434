// The public Specification: a lowered document, its typed form and its digest. It lives here
// because the IR names the outcome of each precondition, which takes the interpreter to work out.

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "interpret/interpreter.hpp"
#include "ir/read_ir.hpp"
#include "lower/load.hpp"
#include "value/sha256.hpp"

namespace plumbline::ess {
namespace {

/// What an empty store answers, if that is a success. Otherwise the precondition counts on the rows
/// of earlier ones, and it is the first success that its input does not rule out.
Index outcome_of(const System& system, const Precondition& precondition) {
  const Command& command = system.commands[precondition.command];
  const auto refuse = [&](const std::string& fault) {
    return Refusal("spec.invalid", "the precondition `" + command.name + "` " + fault);
  };
  if (!command.unsupported.empty()) throw refuse(command.unsupported);
  std::vector<Value> input;
  input.reserve(command.input.size());
  for (const Field& field : command.input) {
    input.push_back(
        conform(system, field.type, precondition.input[field.name]).value_or(undetermined()));
  }
  const Branches first = decide(system, Store(system), {.command = &command, .input = input});
  std::vector<Index> tried = {first.possible.empty() ? none : first.possible.back().outcome};
  tried.insert(tried.end(), command.accepting.begin(), command.accepting.end());
  tried.push_back(command.otherwise);
  tried.insert(tried.end(), command.on_subject.begin(), command.on_subject.end());
  for (const Index index : tried) {
    if (index == none || command.outcomes[index].error) continue;
    const Condition& condition = command.outcomes[index].condition;
    const bool idles =
        index == command.missing_row && command.outcomes[index].subject.effect != Effect::creates;
    if (idles || condition.kind == Condition::Kind::external) continue;
    if (evaluate(condition.input, {.input = input}) != Truth::no) return index;
  }
  throw refuse("has an input that selects no outcome that succeeds");
}

void choose_precondition_outcomes(System& system, Value& ir) {
  Value chosen = Value::array();
  for (Precondition& precondition : system.preconditions) {
    if (precondition.outcome == none) precondition.outcome = outcome_of(system, precondition);
    Value written = ir["preconditions"].items()[chosen.items().size()];
    written.put("outcome",
                system.commands[precondition.command].outcomes[precondition.outcome].name);
    chosen.push(written);
  }
  if (!system.preconditions.empty()) ir.put("preconditions", chosen);
}

}  // namespace

struct Specification::Body {
  Body(LoadedSpec read, const std::string& name) : loaded(std::move(read)) {
    try {
      system = read_ir(loaded.ir, loaded.format);
      choose_precondition_outcomes(system, loaded.ir);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.code(), name + ": " + refusal.what());
    }
    if (loaded.compact.empty()) loaded.compact = to_json(loaded.ir);
    digest = to_hex(sha256(loaded.compact));
    if (loaded.unconfirmed.empty()) return;
    hint = fmt::format(
        "The specification uses `{}`, so a digest computed from its YAML may differ from ESS's "
        "own. Pass the ir.json that ESS compiled, whose digest is exact.",
        fmt::join(loaded.unconfirmed, "`, `"));
  }

  LoadedSpec loaded;
  System system;
  std::string digest;
  std::string hint;
};

Specification Specification::load(const std::string& path) {
  return Specification(std::make_shared<const Body>(load_spec(path), path));
}

Specification Specification::parse(std::string_view text, const std::string& name) {
  return Specification(std::make_shared<const Body>(load_spec_text(text, name), name));
}

const std::string& Specification::digest() const { return body_->digest; }
const std::string& Specification::digest_hint() const { return body_->hint; }
const std::string& Specification::compact_ir() const { return body_->loaded.compact; }
const Value& Specification::ir() const { return body_->loaded.ir; }
const System& Specification::system() const { return body_->system; }

}  // namespace plumbline::ess
