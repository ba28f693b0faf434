#include "valuation.hpp"

#include <algorithm>
#include <array>

#include <boost/container_hash/hash.hpp>

namespace plumbline::ltl {
namespace {

bool same_capture(const Program& program, VariableId variable, const Capture& a, const Capture& b) {
  return a.hash == b.hash &&
         program.variables[variable].variable->equal(a.value.get(), b.value.get());
}

}  // namespace

Valuation::Valuation(const Program& program)
    : program_(program),
      atoms_(program.atoms.data()),
      projections_(2 * program.projections.size()),
      captures_(program.variables.size()) {}

const void* Valuation::seen(ProjectionId view, bool previous) {
  if (view == 0) return previous ? input_.previous : input_.state;
  Remembered& remembered = projections_[2 * view + (previous ? 1 : 0)];
  if (remembered.look != looks_) {
    const auto& [projection, parent] = program_.projections[view];
    remembered = {looks_, {(*projection)(seen(parent, previous))}};
  }
  return remembered.result.value.get();
}

const Capture& Valuation::captured(RegisterId id, const Obligation& asking) {
  if (id < new_clock) return asking.registers[id].capture;
  const VariableId number = id - new_capture(0);
  Remembered& remembered = captures_[number];
  if (remembered.look != looks_) {
    const Program::VariableUse& use = program_.variables[number];
    remembered = {looks_, use.variable->capture(seen(use.view, false))};
  }
  return remembered.result;
}

bool Valuation::answer_with_values(const Question& question, const Obligation& asking) {
  if (question.kind == Question::Kind::recaptured) {
    return same_capture(program_, question.subject, captured(new_capture(question.subject), asking),
                        captured(question.registers[0], asking));
  }
  const Program::AtomUse& use = atoms_[question.subject];
  std::array<const void*, max_variables_in_atom> bound{};
  for (std::size_t i = 0; i < use.variables.size(); ++i) {
    bound[i] = captured(question.registers[i], asking).value.get();
  }
  return use.atom->holds({.state = seen(use.view, false),
                          .previous = use.atom->compares ? seen(use.view, true) : nullptr,
                          .bound = bound.data()});
}

void Valuation::append_successors(const Automaton& automaton, StateId reached,
                                  const Obligation& from, std::vector<Obligation>& out) {
  if (!automaton.splits(reached)) {
    out.push_back({reached, from.registers});
    return;
  }
  for (const Automaton::Part& part : automaton.parts(reached)) {
    Obligation& successor = out.emplace_back();
    successor.stage = part.stage;
    for (const RegisterId id : part.registers) {
      if (id < new_clock) {
        successor.registers.push_back(from.registers[id]);
      } else if (id == new_clock) {
        successor.registers.push_back({.start = position_});
      } else {
        successor.registers.push_back({position_, captured(id, from)});
      }
    }
  }
}

bool same_obligation(const Automaton& automaton, const Obligation& a, const Obligation& b) {
  if (a.stage != b.stage) return false;
  const RegisterUses& uses = automaton.uses(a.stage);
  const auto same_start = [&](const RegisterUses::Use& use) {
    return a.registers[use.id].start == b.registers[use.id].start;
  };
  const auto same_value = [&](const RegisterUses::Use& use) {
    return same_capture(automaton.residuals().program(), use.subject, a.registers[use.id].capture,
                        b.registers[use.id].capture);
  };
  return std::all_of(uses.clocks.begin(), uses.clocks.end(), same_start) &&
         std::all_of(uses.captures.begin(), uses.captures.end(), same_value);
}

std::uint64_t obligation_hash(const Obligation& obligation) {
  std::size_t hash = obligation.stage;
  for (const Register& held : obligation.registers) {
    boost::hash_combine(hash, held.capture.value ? held.capture.hash : held.start);
  }
  return hash;
}

}  // namespace plumbline::ltl
