// Finds, from the specification alone, how a command's calls reach rows other than their subjects.

#include "partition/links.hpp"

#include <algorithm>
#include <utility>

#include "ir/guard.hpp"
#include "symbolic/kind.hpp"

namespace plumbline::ess {
namespace {

bool is_plain_path(const Term& term, Root root) {
  return term.kind == Operand::Kind::path && term.root == root && term.offset == 0 &&
         std::all_of(term.accesses.begin(), term.accesses.end(),
                     [](const Access& access) { return access.kind == Access::Kind::member; });
}

FieldPath path_of(const Term& term) {
  FieldPath path{term.field};
  for (const Access& access : term.accesses) path.members.push_back(access.member);
  return path;
}

class LinkFinder {
 public:
  LinkFinder(const System& system, const Relevance& relevance, bool open_start)
      : system_(system),
        relevance_(relevance),
        open_start_(open_start),
        links_(system.commands.size()) {}

  std::vector<Links> run() && {
    for_each_outcome([&](Index command, Index outcome) { link_outcome(command, outcome); });
    const std::vector<Links> own = links_;
    for (Index command = 0; command < own.size() && relevance_.any_fires; ++command) {
      std::vector<std::pair<Index, bool>> visited;
      if (relevance_.runs[command]) add_bindings(own, command, command, true, visited);
    }
    // A subject_key that may stand for any of several inputs may name any row of their entities.
    for (Index command = 0; command < own.size(); ++command) {
      const Naming naming = naming_of(system_, system_.commands[command]);
      for (const Address& address : naming.addresses) {
        if (relevance_.runs[command] && naming.manifold)
          links_[command].whole.push_back(address.entity);
      }
    }
    return std::move(links_);
  }

 private:
  template <class Visit>
  void for_each_outcome(Visit visit) const {
    for (Index command = 0; command < system_.commands.size(); ++command) {
      if (!relevance_.runs[command]) continue;
      for (Index i = 0; i < system_.commands[command].outcomes.size(); ++i) visit(command, i);
    }
  }

  /// Ties every call that writes a stored field to the rows of `entity` that have the value written
  /// in `key`. Fails if some value of the field does not come straight from a call.
  bool tie_writers(Index holder, Index field, Index entity, Index key) {
    const bool optional = system_.is_optional(system_.entities[holder].fields[field].type);
    // A row without a value may be a member of any set, whereas it refers to nothing.
    bool traceable = !open_start_ && field > state_field && (!optional || key == identity_field);
    std::vector<std::pair<Index, Tie>> ties;
    for_each_outcome([&](Index command, Index outcome) {
      for_each_effect(system_.commands[command].outcomes[outcome], [&](const RowEffect& effect,
                                                                       const SetEffect* rows) {
        if (effect.entity != holder) return;
        const auto set = std::find_if(effect.sets.begin(), effect.sets.end(),
                                      [&](const Assignment& one) { return one.field == field; });
        if (set == effect.sets.end()) {
          traceable &=
              optional || (effect.effect != Effect::creates && (rows == nullptr || !rows->each));
          return;
        }
        traceable &= rows == nullptr && set->kind <= Assignment::Kind::input && set->parts.empty();
        ties.emplace_back(command,
                          Tie{entity, key, set->path, set->literal, outcome, Tie::Use::stores});
      });
    });
    if (!traceable) return false;
    if (std::find(traced_.begin(), traced_.end(), std::tuple(holder, field, entity, key)) ==
        traced_.end()) {
      traced_.emplace_back(holder, field, entity, key);
      for (auto& [command, tie] : ties) links_[command].ties.push_back(std::move(tie));
    }
    return true;
  }

  void link_reference(const Reference& reference, Index holder, Index outcome) {
    if (reference.entity == none) return;
    if (!reference.stored) {
      own_->ties.push_back(
          {.entity = reference.entity, .input = reference.path, .outcome = outcome});
    } else if (!reference.path.members.empty() ||
               !trace({holder, reference.path.field, reference.entity, identity_field, outcome})) {
      own_->whole.push_back(reference.entity);
      own_->reads_any_row = true;
    }
  }

  bool trace(const Via& via) {
    if (!tie_writers(via.holder, via.stored, via.entity, via.field)) return false;
    if (std::count(own_->vias.begin(), own_->vias.end(), via) == 0) own_->vias.push_back(via);
    return true;
  }

  /// Whether a filter only passes rows with a value that the call is then tied to.
  bool tie_filter(const GuardNode& node, Index entity, Index outcome) {
    if (node.kind == Predicate::Kind::all) {
      return std::any_of(node.children.begin(), node.children.end(), [&](const GuardNode& child) {
        return tie_filter(child, entity, outcome);
      });
    }
    if (node.kind != Predicate::Kind::compare || node.comparison != Comparison::eq || node.instants)
      return false;
    const bool row_first = is_plain_path(node.left, Root::row);
    const Term& stored = row_first ? node.left : node.right;
    const Term& other = row_first ? node.right : node.left;
    if (!is_plain_path(stored, Root::row) || !stored.accesses.empty()) return false;
    if (is_plain_path(other, Root::subject)) {
      return subject_ == entity && other.field == stored.field && other.accesses.empty() &&
             trace({entity, stored.field, entity, stored.field, outcome});
    }
    if (!is_plain_path(other, Root::input) || system_.is_optional(input_[other.field].type) ||
        !other.accesses.empty() ||
        (stored.field != identity_field &&
         !tie_writers(entity, stored.field, entity, stored.field))) {
      return false;
    }
    own_->ties.push_back({entity, stored.field, path_of(other), {}, outcome, Tie::Use::selects});
    return true;
  }

  void link_rows(Index entity, const Guard& filter, Index outcome) {
    if (entity == none || (filter && !open_start_ && tie_filter(*filter.root, entity, outcome)))
      return;
    own_->whole.push_back(entity);
  }

  void link_values(const std::vector<Assignment>& assignments, Index outcome) {
    for (const Assignment& assignment : assignments) {
      for_each_part(assignment, [&](const Assignment& part) {
        Index holder = subject_;
        for (const Reference& hop : part.hops) {
          link_reference(hop, holder, outcome);
          holder = hop.entity;
        }
        own_->reads_any_row |= part.selection.entity != none;
        link_rows(part.selection.entity, part.selection.filter, outcome);
      });
    }
  }

  void link_effect(const RowEffect& effect, const SetEffect* rows, Index outcome) {
    if (rows != nullptr && !relevance_.matters[rows->number]) return;
    if (rows != nullptr) link_rows(effect.entity, rows->filter, outcome);
    link_values(effect.sets, outcome);
    for (const Assignment& set : effect.sets) {
      if (set.field != identity_field || effect.effect == Effect::creates) continue;
      if (rows == nullptr && set.kind <= Assignment::Kind::input && set.parts.empty()) {
        own_->ties.push_back({effect.entity, identity_field, set.path, set.literal, outcome});
      } else {
        own_->whole.push_back(effect.entity);
      }
    }
  }

  void link_outcome(Index command, Index i) {
    const Outcome& outcome = system_.commands[command].outcomes[i];
    own_ = &links_[command];
    input_ = system_.commands[command].input;
    subject_ = system_.commands[command].subject.entity;
    link_reference(outcome.condition.reference, subject_, none);
    own_->reads_any_row |= outcome.condition.selection.entity != none;
    link_rows(outcome.condition.selection.entity, outcome.condition.selection.filter, none);
    if (outcome.subject.entity != none) subject_ = outcome.subject.entity;
    const Index addressed = subject_;
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
      subject_ = at_hand(outcome, effect, addressed);
      link_effect(effect, rows, i);
    });
    subject_ = addressed;
    for (const Emission& event : outcome.emits) link_values(event.payload, i);
    if (outcome.error) link_values(outcome.error->payload, i);
  }

  /// Whether a binding passes on the identity of the emitter's subject as that of its own.
  [[nodiscard]] bool keeps_subject(const Outcome& emitter, Index event,
                                   const Binding& binding) const {
    const auto publishes_subject = [&](const Assignment& mapped) {
      if (mapped.kind != Assignment::Kind::input || !mapped.path.members.empty()) return false;
      if (emitter.carrier == event && emitter.carrier_field == mapped.path.field) return true;
      const std::vector<Assignment>& payload = emitter.emits[event].payload;
      return std::any_of(payload.begin(), payload.end(), [&](const Assignment& source) {
        return source.field == mapped.path.field && source.kind == Assignment::Kind::input &&
               source.parts.empty() && source.path == emitter.instance;
      });
    };
    const std::vector<Address> addresses =
        naming_of(system_, system_.commands[binding.command]).addresses;
    return std::all_of(addresses.begin(), addresses.end(), [&](const Address& address) {
      return address.input.members.empty() &&
             std::any_of(binding.mapping.begin(), binding.mapping.end(),
                         [&](const Assignment& mapped) {
                           return mapped.field == address.input.field && publishes_subject(mapped);
                         });
    });
  }

  /// `local` says that `emitter` runs on the subject of the call to `command`.
  void add_bindings(const std::vector<Links>& own, Index command, Index emitter, bool local,
                    std::vector<std::pair<Index, bool>>& visited) {
    std::vector<Index>& whole = links_[command].whole;
    for (const Outcome& outcome : system_.commands[emitter].outcomes) {
      for (Index event = 0; event < outcome.emits.size(); ++event) {
        for (Index i = 0; i < system_.bindings.size(); ++i) {
          const Binding& binding = system_.bindings[i];
          if (!relevance_.fires[i] || binding.event != outcome.emits[event].message) continue;
          const std::pair step(i, local && keeps_subject(outcome, event, binding));
          if (std::find(visited.begin(), visited.end(), step) != visited.end()) continue;
          visited.push_back(step);
          const Links& bound = own[binding.command];
          whole.insert(whole.end(), bound.whole.begin(), bound.whole.end());
          for (const Tie& tie : bound.ties) whole.push_back(tie.entity);
          for (const Address& address :
               naming_of(system_, system_.commands[binding.command]).addresses) {
            if (!step.second) whole.push_back(address.entity);
          }
          add_bindings(own, command, binding.command, step.second, visited);
        }
      }
    }
  }

  const System& system_;
  const Relevance& relevance_;
  bool open_start_;
  std::vector<Links> links_;
  std::vector<std::tuple<Index, Index, Index, Index>> traced_;
  // Of the outcome that is being linked.
  Links* own_ = nullptr;
  std::span<const Field> input_;
  Index subject_ = none;
};

}  // namespace

std::vector<Links> find_links(const System& system, const Relevance& relevance, bool open_start) {
  return LinkFinder(system, relevance, open_start).run();
}

bool subjects_stand_alone(const System& system, const Usage& usage) {
  const Relevance relevance = find_relevance(system, usage);
  const std::vector<Links> links = find_links(system, relevance, false);
  for (Index command = 0; command < links.size(); ++command) {
    if (relevance.runs[command] && !links[command].empty()) return false;
  }
  return system.preconditions.empty() && !relevance.any_fires && relevance.unsupported.empty();
}

}  // namespace plumbline::ess
