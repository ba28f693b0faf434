// Checks the shapes of the values in a history, and puts its calls and states into words.

#include "model/builtin/builtin_model.hpp"

#include <utility>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"
#include "interning/interner.hpp"
#include "model/builtin/answers.hpp"
#include "search/in_parallel.hpp"
#include "value/spelling.hpp"

namespace plumbline::builtin {
namespace {

using Type = Value::Type;

constexpr std::uint8_t shape_bit(ValueShape shape) {
  if (shape < ValueShape::not_nil) return 0;
  return static_cast<std::uint8_t>(
      1U << (static_cast<unsigned>(shape) - static_cast<unsigned>(ValueShape::not_nil)));
}

/// The bits of all the shapes that a value has.
std::uint8_t shapes_of(const ValuePool& pool, ValueId id) {
  const Type type = pool.type(id);
  const bool nil = type == Type::null;
  std::uint8_t bits = shape_bit(nil ? ValueShape::integer_or_nil : ValueShape::not_nil);
  if (is_acknowledgement(pool, id)) bits |= shape_bit(ValueShape::success);
  if (type == Type::integer)
    bits |= shape_bit(ValueShape::integer) | shape_bit(ValueShape::integer_or_nil);
  if (type == Type::string) bits |= shape_bit(ValueShape::string);
  if (nil || type == Type::array || type == Type::set) {
    bits |= shape_bit(ValueShape::collection);
    if (type != Type::set || pool.items(id).size() < 2) bits |= shape_bit(ValueShape::sequence);
  }
  if (type == Type::array && pool.items(id).size() == 2) bits |= shape_bit(ValueShape::pair);
  return bits;
}

std::string_view shape_words(ValueShape shape) {
  switch (shape) {
    case ValueShape::not_nil:
      return "a value other than nil, which stands for an empty result";
    case ValueShape::integer:
      return "a 64-bit integer";
    case ValueShape::integer_or_nil:
      return "a 64-bit integer or nil";
    case ValueShape::string:
      return "a string";
    case ValueShape::pair:
      return "a pair [expected new]";
    case ValueShape::sequence:
      return "a list of elements, in the order in which they left";
    default:
      return "a list of elements";
  }
}

void list_strings(const Value& value, std::set<std::string>& strings) {
  if (value.is(Type::string)) strings.insert(value.text());
  for (const Value& item : value.items()) list_strings(item, strings);
  for (const Member& member : value.members()) {
    strings.insert(member.name);
    list_strings(member.value, strings);
  }
}

void mark_with_items(const ValuePool& pool, ValueId id, std::vector<bool>& marked) {
  if (id >= small_integers || marked[id]) return;
  marked[id] = true;
  for (const ValueId item : pool.items(id)) mark_with_items(pool, item, marked);
}

}  // namespace

BuiltinModel::BuiltinModel(const Definition& definition, const History& history, Value initial)
    : BoundModel(history),
      definition_(definition),
      marks_(history.values),
      initial_(std::move(initial)) {
  check_calls();
}

void BuiltinModel::learn_operation(CallId call) {
  const ValueId id = history().operation[call];
  const std::string_view spelled = pool().text(id);
  for (const Operation& operation : definition_.operations) {
    if (operation.name != spelled) continue;
    const auto mask = [](ValueShape shape) {
      return shape == ValueShape::ignored || shape == ValueShape::success ? 0 : ~ValueId{0};
    };
    const AnswerKind meaning = answer(operation.verb);
    ValueShape output = meaning == AnswerKind::ignore ? ValueShape::success : operation.output;
    if (meaning == AnswerKind::previous || meaning == AnswerKind::total) {
      output = meaning == AnswerKind::total             ? ValueShape::integer
               : operation.input == ValueShape::integer ? ValueShape::integer_or_nil
                                                        : ValueShape::any;
    }
    if (id >= readings_.size()) readings_.resize(id + 16);
    readings_[id] = {.operation = &operation,
                     .verb = operation.verb,
                     .input_shape = shape_bit(operation.input),
                     .output_shape = shape_bit(output),
                     .may_echo = output == ValueShape::success,
                     .input_mask = mask(operation.input),
                     .output_mask = mask(output)};
    return;
  }
  std::string known;
  for (const Operation& operation : definition_.operations) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", operation.name);
  }
  throw Refusal("model.operation",
                fmt::format("{}: the model {} has no operation {}; it has {}. Choose another "
                            "model, or give the operation one of those names with --rename",
                            history().place(call), definition_.name, words(id), known));
}

// The first block teaches it the operations, and the shapes of the usual values, so that the usual
// call takes no branch that depends on its operation. The other blocks are screened at once, and
// only those with some doubtful call are gone through in order.
void BuiltinModel::check_calls() {
  const History& calls = history();
  const auto integers = static_cast<ValueId>(pool().size());
  std::vector<std::uint8_t> shapes(integers + 1);
  shapes[absent] = shape_bit(ValueShape::success);
  const auto fits = [&](ValueId id, unsigned shape) {
    return (shape & ~shapes[std::min(id, integers)]) == 0 || (shape & ~shapes_of(pool(), id)) == 0;
  };
  const auto is_known = [&](ValueId id) {
    return id < readings_.size() && readings_[id].operation != nullptr;
  };
  const auto output_shape = [&](CallId call, const Reading& reading) {
    return reading.output_shape *
           unsigned{!reading.may_echo || calls.output[call] != calls.input[call]};
  };
  const auto is_usual = [&](CallId call, const Reading& reading) {
    return ((reading.input_shape & ~shapes[std::min(calls.input[call], integers)]) |
            (output_shape(call, reading) & ~shapes[std::min(calls.output[call], integers)])) == 0;
  };
  const auto is_plain = [&](CallId call, const Reading& reading) {
    return calls.status[call] == Status::failed ||
           (fits(calls.input[call], reading.input_shape) &&
            (calls.status[call] != Status::ok ||
             fits(calls.output[call], output_shape(call, reading))));
  };
  const auto check_block = [&](std::size_t begin) {
    const std::size_t end = std::min(calls.size(), begin + calls_a_block);
    for (auto call = static_cast<CallId>(begin); call < end; ++call) {
      if (!is_known(calls.operation[call])) learn_operation(call);
      Reading& reading = readings_[calls.operation[call]];
      if (is_usual(call, reading)) continue;
      const ValueId input = calls.input[call];
      for (const ValueId id : {input, calls.output[call]}) {
        std::uint8_t& known = shapes[std::min(id, integers)];
        if (known == 0) known = shapes_of(pool(), id);
      }
      if (is_plain(call, reading) || is_unknown(marks_.of(input))) continue;
      if (!fits(input, reading.input_shape))
        refuse(call, input, shape_words(reading.operation->input));
      check_answer(call, reading);
    }
  };

  check_block(0);
  std::vector<std::uint8_t> doubtful(blocks_in(calls.size()));
  for_each_block(calls.size(), [&](std::size_t begin, std::size_t end) {
    auto call = static_cast<CallId>(begin == 0 ? end : begin);
    for (; call < end && is_known(calls.operation[call]); ++call) {
      const Reading& reading = readings_[calls.operation[call]];
      if (!is_usual(call, reading) && !is_plain(call, reading)) break;
    }
    doubtful[begin / calls_a_block] = call < end ? 1 : 0;
  });
  for (std::size_t block = 1; block < doubtful.size(); ++block) {
    if (doubtful[block] != 0) check_block(block * calls_a_block);
  }
}

/// Refuses an output that lacks its shape, unless the model can check it or the user set it aside.
void BuiltinModel::check_answer(CallId call, Reading& reading) {
  const Operation& operation = *reading.operation;
  const ValueId output = history().output[call];
  if (!reading.may_echo) {
    refuse(call, output,
           shape_words(operation.is_update() ? ValueShape::integer : operation.output));
  }
  if (is_error(marks_.of(output)) || (output == false_id && operation.can(sees_mismatch))) {
    reading.output_mask = ~ValueId{0};
    return;
  }
  if (output == false_id && !operation.can(checks_previous) && !operation.can(reports_change)) {
    throw Refusal("model.value",
                  fmt::format("{}: {} is ok, which says that it took effect, but its result is "
                              "false. Record a call that had no effect as failed",
                              history().place(call), operation.name));
  }
  if (answer(operation.verb) == AnswerKind::ignore) return;
  throw Refusal(
      "model.answer",
      fmt::format("{}: {} is answered with {}, which is neither its argument nor an "
                  "acknowledgement. Pass {}",
                  history().place(call), describe(call, false), excerpt(words(output)),
                  answer_advice(operation, pool().type(output),
                                (reading.input_shape & ~shapes_of(pool(), output)) == 0)));
}

bool BuiltinModel::uses(Verb verb) const {
  return std::any_of(readings_.begin(), readings_.end(), [verb](const Reading& reading) {
    return reading.operation != nullptr && reading.verb == verb;
  });
}

void BuiltinModel::refuse(CallId call, ValueId found, std::string_view wanted) const {
  const bool may_be_keyed = history().key[call] == absent && history().request_id.empty() &&
                            pool().type(found) == Type::array && pool().items(found).size() == 2;
  throw Refusal(
      "model.value",
      fmt::format("{}: {} in the model {} needs {}, but has {}. Mend the value{}",
                  history().place(call), pool().text(history().operation[call]), definition_.name,
                  wanted, words(found),
                  may_be_keyed ? ", or pass --independent if values are [key value] pairs" : ""));
}

void BuiltinModel::split_by(Column<ValueId> parts) {
  parts_ = std::move(parts);
  const Column<ValueId>& keys = history().key;
  if (std::all_of(keys.begin(), keys.end(), [](ValueId key) { return key == absent; })) return;
  interning::Interner pairs;
  for (std::size_t call = 0; call < keys.size(); ++call) {
    if (parts_[call] == left_out) continue;
    const std::uint32_t number = pairs.number({keys[call], parts_[call]});
    if (number == keyed_parts_.size()) keyed_parts_.emplace_back(keys[call], parts_[call]);
    parts_[call] = small_integers + number;
  }
}

Partitions BuiltinModel::partitions() const {
  return parts_.empty() ? BoundModel::partitions() : partition_by(history(), parts_);
}

std::string BuiltinModel::subject(ValueId key) const {
  if (parts_.empty() || key == absent) return BoundModel::subject(key);
  if (keyed_parts_.empty()) return part_words(key);
  const auto [own_key, part] = keyed_parts_[key - small_integers];
  const std::string outer = BoundModel::subject(own_key);
  return part == absent || own_key == absent ? outer + part_words(part)
                                             : outer + "/" + part_words(part);
}

std::string BuiltinModel::describe(CallId call, bool with_output) const {
  const CallValues asked = request(call);
  std::string phrase(pool().text(history().operation[call]));
  const bool answers = with_output && asked.output != absent;
  // A transaction's completion repeats its invocation, with the results filled in.
  if (answers && asked.verb == Verb::transact && asked.output != null_id) {
    return phrase + " " + words(asked.output);
  }
  if (asked.input != absent) phrase += " " + words(asked.input);
  const bool echoes = asked.input != absent && asked.verb != Verb::contains &&
                      answer(asked.verb) != AnswerKind::previous &&
                      answer(asked.verb) != AnswerKind::total &&
                      (asked.output == asked.input || asked.output == null_id);
  if (answers && !echoes) phrase += " -> " + words(asked.output);
  return phrase;
}

std::unique_ptr<BoundModel> BuiltinModel::starting_from(const Value& state) const {
  if (definition_.is_state != nullptr && !definition_.is_state(state)) return nullptr;
  return definition_.bind(definition_, history(), state);
}

void BuiltinModel::resume(const live::Starts& starts) {
  for (const ValueId key : starts.subjects.keys) {
    const live::SubjectPast* past = starts.past.find(key);
    const Value* state = past != nullptr ? std::any_cast<Value>(&past->state) : nullptr;
    if (state == nullptr) continue;
    carried_.push_back(state);
    start_of_key_[key] = carried_.size();
    add_start(*state);
  }
}

bool BuiltinModel::mixes_spellings(live::Spellings& seen) {
  list_strings(initial_, initial_strings_);
  bool mixes = false;
  for (const std::string& name : initial_strings_) {
    auto& [string, keyword] = seen[name];
    string |= calls_hold(Value(name));
    keyword |= calls_hold(Value::keyword(name));
    mixes |= string && keyword;
  }
  return mixes;
}

bool BuiltinModel::completion_gives_argument(std::string_view operation) const {
  const auto found = std::ranges::find(definition_.operations, operation, &Operation::name);
  return found != definition_.operations.end() && answer(found->verb) == AnswerKind::argument;
}

Value BuiltinModel::value(ValueId id) const {
  return is_adopted(id) ? adopted_->value(id - pooled_) : pool().value(id);
}

std::string BuiltinModel::words(ValueId id) const { return to_edn(value(id)); }

bool BuiltinModel::calls_hold(const Value& part) {
  const auto id = pool().find(part);
  if (id && in_calls_.empty()) {
    in_calls_.resize(pool().size());
    for (const ValueId input : history().input) mark_with_items(pool(), input, in_calls_);
    for (const ValueId output : history().output) mark_with_items(pool(), output, in_calls_);
  }
  return id && in_calls_[*id];
}

Value BuiltinModel::as_calls_spell(const Value& part) {
  if (!carried_.empty() && initial_strings_.empty()) return part;
  if (part.is(Type::string)) {
    if (!carried_.empty() && !initial_strings_.contains(part.text())) return part;
    Value keyword = Value::keyword(part.text());
    return calls_hold(keyword) && !calls_hold(part) ? keyword : part;
  }
  if ((!part.is(Type::array) && !part.is(Type::object)) || pool().find(part)) return part;
  std::vector<Value> items;
  for (const Value& item : part.items()) items.push_back(as_calls_spell(item));
  for (const Member& member : part.members()) {
    items.push_back(as_calls_spell(member.name));
    items.push_back(as_calls_spell(member.value));
  }
  Value spelled = part.is(Type::array) ? Value::array(items) : Value::map(items);
  return pool().find(spelled) ? spelled : part;
}

ValueId BuiltinModel::adopt(const Value& part) {
  if (part.is_null()) return null_id;
  if (const auto id = pool().find(as_calls_spell(part))) return *id;
  if (!adopted_) adopted_ = std::make_unique<ValuePool>();
  const ValueId own = adopted_->intern(part);
  return own >= small_integers ? own : pooled_ + own;
}

}  // namespace plumbline::builtin
