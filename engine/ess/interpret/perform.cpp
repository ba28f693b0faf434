#include <algorithm>
#include <utility>

#include "interpret/context.hpp"
#include "interpret/interpreter.hpp"
#include "numbers/arithmetic.hpp"

namespace plumbline::ess {
namespace {

/// Works out one outcome's changes and messages. Every read sees the store from before the step.
class Performer {
 public:
  Performer(const Context& context, Index outcome)
      : context_(context),
        system_(context.system),
        request_(context.request),
        outcome_(request_.command->outcomes[outcome]) {
    step_.outcome = outcome;
  }

  Step run() && {
    if (outcome_.subject.effect == Effect::creates) {
      create();
    } else if (outcome_.subject.effect != Effect::nothing) {
      change_subject();
    }
    if (step_.status == Step::Status::impossible) return std::move(step_);
    if (outcome_.instances) changed_ = change_rows(*outcome_.instances);
    for (const SetEffect& effect : outcome_.affects) change_rows(effect);
    step_.events.reserve(outcome_.emits.size());
    for (const Emission& event : outcome_.emits)
      step_.events.push_back(emit(event, system_.events));
    if (outcome_.carrier != none) {
      step_.events[outcome_.carrier].fields[outcome_.carrier_field] =
          step_.changes[0].after[identity_field];
    }
    if (outcome_.error) step_.error = emit(*outcome_.error, system_.errors);
    return std::move(step_);
  }

 private:
  void fail(Step::Status status) {
    if (step_.status != Step::Status::impossible) step_.status = status;
  }

  /// A creation never overwrites, and neither does a new key.
  void require_unused(Index entity, const Value& identity) {
    if (identity != undetermined() && context_.find(entity, identity) != none) {
      fail(Step::Status::impossible);
    }
  }

  [[nodiscard]] Row new_row(Index entity, Value identity, const Value& state) const {
    Row row(system_.entities[entity].fields.size(), unwritten());
    row[identity_field] = std::move(identity);
    row[state_field] = state;
    return row;
  }

  void create() {
    const RowEffect& effect = outcome_.subject;
    Assignment generated{.type = system_.entities[effect.entity].fields[identity_field].type};
    const Assignment* source = &generated;
    for (const Assignment& field : outcome_.emits[outcome_.carrier].payload) {
      if (field.field == outcome_.carrier_field) source = &field;
    }
    if (source->kind != Assignment::Kind::structure) picked_ = request_.identity;
    Value identity = context_.open(value_of(*source, unwritten()));
    picked_ = nullptr;
    if (identity.is_null()) fail(Step::Status::impossible);
    require_unused(effect.entity, identity);
    Row row = new_row(effect.entity, std::move(identity), effect.to);
    for (const Assignment& set : effect.sets) {
      if (set.field != identity_field) row[set.field] = value_of(set, unwritten());
    }
    step_.changes.push_back({effect.entity, none, std::move(row)});
  }

  void change_subject() {
    const RowEffect& effect = outcome_.subject;
    const Value identity = context_.open(context_.read(request_.input, outcome_.instance));
    position_ = identity.is_null() ? none : context_.find(effect.entity, identity);
    subject_ = context_.row(effect.entity, position_);
    if (subject_.empty()) return fail(Step::Status::impossible);
    if (effect.effect != Effect::preserves) change(effect, position_);
  }

  /// The change so far to a row of the store.
  Row& pending(Index entity, Index position) {
    if (!outcome_.instances) {
      for (Change& earlier : step_.changes) {
        if (earlier.entity == entity && earlier.row == position) return earlier.after;
      }
    }
    const std::span<const Value> row = context_.row(entity, position);
    return step_.changes.emplace_back(Change{entity, position, {row.begin(), row.end()}}).after;
  }

  void change(const RowEffect& effect, Index position) {
    const std::span<const Value> before = context_.row(effect.entity, position);
    Row& after = pending(effect.entity, position);
    if (effect.effect == Effect::deletes) after.clear();
    if (after.empty()) return;
    if (effect.effect == Effect::moves) after[state_field] = effect.to;
    for (const Assignment& set : effect.sets) {
      after[set.field] = value_of(set, before[set.field]);
      if (set.field != identity_field) continue;
      const Index holder = context_.find(effect.entity, after[identity_field]);
      if (holder != none && holder != position) fail(Step::Status::impossible);
    }
  }

  /// Returns how many rows it changed.
  Value change_rows(const SetEffect& effect) {
    if (request_.unknowns != nullptr && !request_.unknowns->matters(effect)) return undetermined();
    if (effect.each) return upsert_each(effect);
    std::int64_t changed = 0;
    for (Index i = 0, rows = context_.scan(effect.entity, false).rows; i < rows; ++i) {
      const std::span<const Value> row = context_.row(effect.entity, i);
      if (is_subject(effect.entity, i) || !effect.starts_from(row[state_field])) continue;
      Gaps gaps;
      const Truth selected = evaluate(effect.filter, context_.scope(row, addressed()), &gaps);
      if (selected == Truth::unknown && gaps.undetermined && request_.unknowns == nullptr) {
        fail(Step::Status::undecided);
      }
      if (selected != Truth::yes) continue;
      if (outcome_.instances) subject_ = row;
      change(effect, i);
      ++changed;
    }
    if (outcome_.instances) subject_ = {};
    return changed;
  }

  [[nodiscard]] bool is_subject(Index entity, Index position) const {
    return entity == outcome_.subject.entity && position == position_;
  }

  /// What `subject.` reads: the addressed row, or the one that is being created.
  [[nodiscard]] std::span<const Value> addressed() const {
    return outcome_.subject.effect == Effect::creates ? step_.changes[0].after : subject_;
  }

  Value upsert_each(const SetEffect& effect) {
    Value list = context_.open(context_.read(request_.input, *effect.each));
    if (is_unknown(list)) list = request_.unknowns->elements(list);
    if (!is_determined(list)) {
      fail(Step::Status::undecided);
      if (request_.unknowns != nullptr) request_.unknowns->give_up(Imprecision::too_many_cases);
    }
    for (const Value& element : list.items()) {
      element_ = element;
      const Value identity = context_.open(follow(element, effect.identity, request_.unknowns));
      const Index position = context_.find(effect.entity, identity);
      if (position == none) {
        Row& row = created(effect.entity, identity);
        for (const Assignment& set : effect.sets) row[set.field] = value_of(set, unwritten());
      } else if (!is_subject(effect.entity, position)) {
        change(effect, position);
      }
    }
    return list.items().size();
  }

  /// The row that this step creates with the identity.
  Row& created(Index entity, const Value& identity) {
    for (Change& earlier : step_.changes) {
      if (earlier.entity != entity || earlier.row != none) continue;
      const Truth same =
          same_value(earlier.after[identity_field], identity, false, request_.unknowns);
      if (same == Truth::unknown) fail(Step::Status::undecided);
      if (same == Truth::yes) return earlier.after;
    }
    return step_.changes
        .emplace_back(
            Change{entity, none, new_row(entity, identity, system_.entities[entity].initial)})
        .after;
  }

  Emitted emit(const Emission& emission, const std::vector<Message>& messages) {
    Emitted emitted{emission.message};
    emitted.fields.resize(messages[emission.message].fields.size(), undetermined());
    for (const Assignment& field : emission.payload) {
      emitted.fields[field.field] = value_of(field, unwritten());
    }
    return emitted;
  }

  [[nodiscard]] Value generated(Index type) const {
    if (picked_ != nullptr) return *picked_;
    return request_.unknowns != nullptr ? request_.unknowns->fresh(type) : undetermined();
  }

  /// The row that `{subject: f}` reads. A refusal has none of its own, and reads its siblings'.
  std::span<const Value> at_hand() {
    const Address& address = request_.command->subject;
    if (subject_.empty() && outcome_.subject.effect == Effect::nothing && address) {
      const Value identity = context_.read(request_.input, address.input);
      subject_ = context_.row(address.entity, context_.find(address.entity, identity));
    }
    return subject_;
  }

  Value value_of(const Assignment& source, const Value& old) {
    switch (source.kind) {
      case Assignment::Kind::literal:
        return source.literal;
      case Assignment::Kind::input: {
        Value value = context_.read(request_.input, source.path);
        if (source.parts.empty() || !context_.open(value).is_null()) return value;
        return value_of(source.parts[0], old);
      }
      case Assignment::Kind::stored:
        return context_.read(at_hand(), source.path);
      case Assignment::Kind::caller:
        return context_.read(request_.caller, source.path);
      case Assignment::Kind::element:
        return follow(element_, source.path.members, request_.unknowns);
      case Assignment::Kind::generated:
        return generated(source.type);
      case Assignment::Kind::increment:
        return incremented(context_.open(old), source);
      case Assignment::Kind::structure:
        return structure(source, old);
      case Assignment::Kind::related:
        return related(source);
      case Assignment::Kind::selected:
        return selected(source);
      case Assignment::Kind::changed:
        return changed_;
    }
    return undetermined();
  }

  Value incremented(const Value& old, const Assignment& source) {
    if (is_unknown(old)) return request_.unknowns->shift(old, source.literal);
    if (!is_number(old)) return undetermined();
    Value sum = add(old, source.literal);
    const bool whole = system_.underlying(source.type).kind == Type::Kind::integer;
    if (whole && !sum.is(Value::Type::integer)) fail(Step::Status::undecided);
    return sum;
  }

  Value structure(const Assignment& source, const Value& old) {
    std::vector<Member> members;
    for (const Field& field : system_.underlying(source.type).fields) {
      const Index part = index_of(source.parts, field.name);
      if (part == none) {
        members.push_back(
            {field.name, system_.is_optional(field.type) ? Value() : generated(field.type)});
        continue;
      }
      const Assignment& member = source.parts[part];
      const bool reads_old =
          member.kind == Assignment::Kind::increment || member.kind == Assignment::Kind::structure;
      members.push_back(
          {field.name,
           value_of(member, reads_old ? follow(old, {&field.name, 1}, request_.unknowns) : old)});
    }
    return Value::object(std::move(members));
  }

  Value related(const Assignment& source) {
    std::span<const Value> row = source.hops[0].stored ? at_hand() : std::span<const Value>();
    for (const Reference& hop : source.hops) {
      Value identity = context_.target(hop, row);
      if (identity.is_null()) return {};
      if (identity == undetermined()) return identity;
      row = context_.row(hop.entity, context_.find(hop.entity, identity));
      if (row.empty()) {
        fail(Step::Status::undecided);
        return undetermined();
      }
    }
    return context_.read(row, source.path);
  }

  Value selected(const Assignment& source) {
    const Selection& selection = source.selection;
    const std::span<const Value> subject = at_hand();
    std::span<const Value> only;
    std::size_t members = 0;
    bool doubtful = false;
    const auto [rows, is_complete] = context_.scan(selection.entity, true);
    if (!is_complete) return undetermined();
    for (Index i = 0; i < rows && members < 2; ++i) {
      const std::span<const Value> row = context_.row(selection.entity, i);
      const Truth member = evaluate(selection.filter, context_.scope(row, subject));
      doubtful |= member == Truth::unknown;
      if (member != Truth::yes) continue;
      only = row;
      ++members;
    }
    if (members == 1 && !doubtful) return context_.read(only, source.path);
    fail(doubtful && members < 2 ? Step::Status::undecided : Step::Status::impossible);
    return undetermined();
  }

  const Context& context_;
  const System& system_;
  const Request& request_;
  const Outcome& outcome_;
  Step step_;
  Index position_ = none;
  std::span<const Value> subject_;
  const Value* picked_ = nullptr;  ///< what is generated while the identity is worked out
  Value element_;
  Value changed_ = 0;
};

}  // namespace

Step perform(const System& system, const Store& store, const Request& request, Index outcome) {
  const Context context{system, store, request};
  return Performer(context, outcome).run();
}

}  // namespace plumbline::ess
