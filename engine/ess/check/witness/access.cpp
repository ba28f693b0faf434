// Turns each command's links into slots, and works out which entities have private rows.

#include "check/witness/access.hpp"

#include <algorithm>

namespace plumbline::ess::witness {
namespace {

/// Whether a set effect gives each row plain values, which no invariant reads.
bool cannot_fail(const System& system, const SetEffect& effect) {
  const auto is_plain = [](const Assignment& set) {
    return set.field != identity_field && set.parts.empty() &&
           (set.kind <= Assignment::Kind::input || set.kind == Assignment::Kind::generated);
  };
  const auto is_changed = [&](const Guard::Read& read) {
    return (read.field == state_field && effect.effect == Effect::moves) ||
           std::any_of(effect.sets.begin(), effect.sets.end(),
                       [&](const Assignment& set) { return set.field == read.field; });
  };
  for (const Guard& invariant : system.entities[effect.entity].invariants) {
    if (std::any_of(invariant.reads.begin(), invariant.reads.end(), is_changed)) return false;
  }
  return !effect.each && std::all_of(effect.sets.begin(), effect.sets.end(), is_plain);
}

class AccessFinder {
 public:
  explicit AccessFinder(const Analysis& analysis)
      : calls_(analysis.calls),
        system_(calls_.system()),
        relevance_(analysis.read),
        holds_unknowns_(!calls_.usage().all_inputs || analysis.open_start || relevance_.invents),
        // The search guesses what the rows of an open start hold, so their names can be traced.
        links_(find_links(system_, relevance_, false)) {
    all_.entities.resize(system_.entities.size());
  }

  std::optional<Accesses> run() && {
    if (relevance_.any_fires || !calls_.requests().empty()) return std::nullopt;
    for (Index i = 0; i < calls_.shapes().size(); ++i) {
      all_.shapes.emplace_back();
      if (!calls_.occurs(i)) continue;
      if (calls_.naming(calls_.shapes()[i].command).addresses.size() > 1) return std::nullopt;
      all_.shapes[i] = access_of(calls_.shapes()[i]);
      // Task::guessed has a bit for each slot.
      if (all_.shapes[i].slots.size() > 32) return std::nullopt;
      note_entities(calls_.shapes()[i], all_.shapes[i]);
    }
    for (Index command = 0; command < system_.commands.size(); ++command) {
      if (!relevance_.runs[command]) continue;
      for (const Outcome& outcome : system_.commands[command].outcomes) note_filters(outcome);
    }
    for (Index i = 0; i < system_.views.size(); ++i) {
      if (calls_.usage().read[i] && system_.views[i].entity != none)
        all_.entities[system_.views[i].entity].private_rows = false;
    }
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      if (all_.entities[entity].name_fields.size() > most_stored_names) return std::nullopt;
      add_opening(entity);
    }
    return std::move(all_);
  }

 private:
  [[nodiscard]] Index type_of(Index entity, Index field) const {
    return system_.entities[entity].fields[field].type;
  }

  [[nodiscard]] CallAccess access_of(const CallShape& shape) const {
    const Command& command = system_.commands[shape.command];
    const Links& links = links_[shape.command];
    const auto applies = [&](Index outcome) {
      return outcome == none || shape.outcome == none || outcome == shape.outcome;
    };
    CallAccess access{.slots = {{}}, .whole = links.whole, .row_by_row = !links.reads_any_row};
    for (const Address& address : calls_.naming(shape.command).addresses) {
      access.entity = address.entity;
      access.slots[0] = {
          address.input, {}, type_of(address.entity, identity_field), address.entity};
    }
    for (const Tie& tie : links.ties) {
      if (applies(tie.outcome))
        access.links.push_back({tie.use, tie.entity, tie.field, slot_for(command, tie, access)});
    }
    for (const Via& via : links.vias) {
      if (applies(via.outcome)) access.vias.push_back(via);
    }
    // An unanswered creation is only ever placed in order to succeed.
    Index usual = shape.outcome;
    for (Index i = 0; i < command.outcomes.size(); ++i) {
      if (usual == none && command.outcomes[i].subject.effect == Effect::creates) usual = i;
      if (applies(i)) note_effects(shape.command, command.outcomes[i], access);
    }
    for (Slot& slot : access.slots)
      slot.likeness = (shape.command * 256 + (usual & 255)) * 256 + (slot.input.field & 255);
    return access;
  }

  std::size_t slot_for(const Command& command, const Tie& tie, CallAccess& access) const {
    std::size_t slot = 0;
    while (slot < access.slots.size() &&
           (tie.input.field == none || access.slots[slot].input != tie.input))
      ++slot;
    if (slot == access.slots.size()) {
      const bool plain = tie.input.field != none && tie.input.members.empty();
      access.slots.push_back(
          {tie.input, tie.literal,
           plain ? command.input[tie.input.field].type : type_of(tie.entity, tie.field)});
    }
    if (tie.field == identity_field) access.slots[slot].target = tie.entity;
    return slot;
  }

  void note_effects(Index command, const Outcome& outcome, CallAccess& access) const {
    access.changes_subject |= !relevance_.is_inert(outcome);
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
      access.changes_others |= effect.effect != Effect::deletes && removes(outcome, effect.entity);
      if (rows == nullptr || !relevance_.matters[rows->number]) return;
      access.changes_others = true;
      access.row_by_row &= cannot_fail(system_, *rows);
    });
    for (const Emission& event : outcome.emits) {
      access.row_by_row &= !calls_.usage().publishes[command] ||
                           std::none_of(event.payload.begin(), event.payload.end(), counts_rows);
    }
  }

  void note_filters(const Outcome& outcome) {
    const auto note_selection = [&](const Selection& selection) {
      if (selection.entity != none)
        all_.entities[selection.entity].filters.emplace_back(&selection.filter, nullptr);
    };
    const auto note_values = [&](const std::vector<Assignment>& values) {
      for (const Assignment& value : values)
        for_each_part(value, [&](const Assignment& part) { note_selection(part.selection); });
    };
    note_selection(outcome.condition.selection);
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
      if (rows != nullptr && !relevance_.matters[rows->number]) return;
      if (rows != nullptr && !rows->each)
        all_.entities[effect.entity].filters.emplace_back(&rows->filter, rows);
      note_values(effect.sets);
    });
    for (const Emission& event : outcome.emits) note_values(event.payload);
    if (outcome.error) note_values(outcome.error->payload);
  }

  void note_name(Index entity, Index field) {
    RowAccess& rows = all_.entities[entity];
    all_.has_timestamp_names |=
        system_.underlying(type_of(entity, field)).kind == Type::Kind::timestamp;
    if (field != identity_field && rows.position_of(field) == rows.name_fields.size())
      rows.name_fields.push_back(field);
  }

  void note_entities(const CallShape& shape, const CallAccess& access) {
    const auto note_use = [&](Index entity, Index field) {
      note_name(entity, field);
      all_.entities[entity].private_rows &= access.row_by_row && field != identity_field;
    };
    for (const CallAccess::Link& link : access.links) {
      if (link.use != Tie::Use::stores) note_use(link.entity, link.field);
    }
    for (const Via& via : access.vias) {
      note_name(via.holder, via.stored);
      note_use(via.entity, via.field);
    }
    for (const Index entity : access.whole) {
      all_.entities[entity].scanned_whole = true;
      all_.entities[entity].private_rows &= access.row_by_row;
      all_.entities[entity].found_by_unknowns |= !access.row_by_row && holds_unknowns_;
    }
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      all_.entities[entity].removable |=
          may_answer(system_, shape, [&](const Outcome& one) { return removes(one, entity); });
    }
    if (access.entity == none) return;
    note_name(access.entity, identity_field);
    // Its subject is guessed, and may be a row whose own calls are over.
    if (shape.anonymous &&
        (shape.outcome == none ? access.changes_others : access.slots[0].input.field != none))
      all_.entities[access.entity].private_rows = false;
  }

  void add_opening(Index entity) {
    all_.entities[entity].observation = {.entity = entity, .slots = {{}}, .observes = true};
    CallAccess& opening = all_.entities[entity].opening;
    opening = {.entity = entity, .slots = {{}}, .opens = true, .changes_subject = true};
    for (const Index field : all_.entities[entity].name_fields) {
      Slot slot{.type = type_of(entity, field)};
      for (const Links& links : links_) {
        for (const Via& via : links.vias) {
          if (via.holder == entity && via.stored == field && via.field == identity_field)
            slot.target = via.entity;
        }
      }
      opening.links.push_back({Tie::Use::stores, entity, field, opening.slots.size()});
      opening.slots.push_back(slot);
    }
  }

  const Calls& calls_;
  const System& system_;
  const Relevance& relevance_;
  bool holds_unknowns_;
  std::vector<Links> links_;
  Accesses all_;
};

}  // namespace

bool RowAccess::may_select(Row row) const {
  for (Value& value : row) {
    if (!is_ground(value)) value = undetermined();
  }
  return std::ranges::any_of(filters, [&](const auto& one) {
    const auto [filter, effect] = one;
    return (effect == nullptr || effect->starts_from(row[state_field])) &&
           evaluate(*filter, {.row = row}) != Truth::no;
  });
}

std::optional<Accesses> find_accesses(const Analysis& analysis) {
  return AccessFinder(analysis).run();
}

}  // namespace plumbline::ess::witness
