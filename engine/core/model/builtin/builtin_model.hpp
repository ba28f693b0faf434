#pragma once

// The base of the built-in models. It reads each call through the model's table of operations, and
// refuses what the table does not allow.

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "history/marks.hpp"
#include "live/past.hpp"
#include "model/builtin/definition.hpp"

namespace plumbline::builtin {

/// All that a model reads of a call. A value that it ignores or does not know is `absent`.
struct CallValues {
  Verb verb;
  ValueId input;
  ValueId output;
};

/// What the built-in models share: their operations, their refusals and their words.
class BuiltinModel : public BoundModel, public live::Resumable {
 public:
  /// Throws Refusal for the first call with an unknown operation or an ill-shaped value.
  BuiltinModel(const Definition& definition, const History& history, Value initial);

  [[nodiscard]] std::string name() const override { return std::string(definition_.name); }
  [[nodiscard]] std::string initial() const override { return to_edn(initial_); }
  [[nodiscard]] Partitions partitions() const override;
  [[nodiscard]] std::string subject(ValueId key) const override;
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override;
  [[nodiscard]] std::unique_ptr<BoundModel> starting_from(const Value& state) const override;
  void resume(const live::Starts& starts) override;
  bool mixes_spellings(live::Spellings& seen) override;
  [[nodiscard]] bool completion_gives_argument(std::string_view operation) const override;

  [[nodiscard]] CallValues request(Entry entry) const {
    const History& calls = history();
    const Reading& reading = readings_[calls.operation[entry.call]];
    const ValueId answered = entry.role == Role::open ? 0 : ~ValueId{0};
    return {reading.verb, std::max(calls.input[entry.call], null_id) & reading.input_mask,
            std::max(calls.output[entry.call], null_id) & reading.output_mask & answered};
  }
  /// As recorded. The input of a failed call may have any shape.
  [[nodiscard]] CallValues request(CallId call) const {
    return request({call, history().status[call] == Status::ok ? Role::mandatory : Role::open});
  }

  [[nodiscard]] AnswerKind answer(Verb verb) const { return definition_.answer(verb); }
  [[nodiscard]] const Marks& marks() const { return marks_; }
  /// Takes over the history to which the model is bound, if that is a copy made for it.
  void own(std::unique_ptr<const History> history) { owned_ = std::move(history); }

  [[nodiscard]] const ValuePool& pool() const { return history().values; }
  [[nodiscard]] const Value& initial_state() const { return initial_; }
  /// Numbers the state in which the subject of some calls starts. The initial state is 0, and
  /// those that a live check has carried over follow it.
  [[nodiscard]] std::size_t start_of(std::span<const Entry> entries) const {
    if (carried_.empty() || entries.empty()) return 0;
    const auto found = start_of_key_.find(history().key[entries.front().call]);
    return found != start_of_key_.end() ? found->second : 0;
  }
  [[nodiscard]] const Value& first_state(std::span<const Entry> entries) const {
    const std::size_t start = start_of(entries);
    return start == 0 ? initial_ : *carried_[start - 1];
  }
  /// These also know the ids that adopt() gave, which the pool does not.
  [[nodiscard]] Value::Type type(ValueId id) const {
    return is_adopted(id) ? adopted_->type(id - pooled_) : pool().type(id);
  }
  [[nodiscard]] std::string_view text(ValueId id) const {
    return is_adopted(id) ? adopted_->text(id - pooled_) : pool().text(id);
  }
  [[nodiscard]] Value value(ValueId id) const;
  [[nodiscard]] std::string words(ValueId id) const;

 protected:
  /// Whether any call has this verb.
  [[nodiscard]] bool uses(Verb verb) const;
  /// The id of a part of the initial state, which the history need not hold. A string stands for
  /// the keyword of its name if the calls have that keyword and not the string. In a carried state,
  /// only the strings of the initial state do.
  ValueId adopt(const Value& part);
  /// Is given each carried state, in the order of start_of().
  virtual void add_start(const Value& /*state*/) {}
  [[noreturn]] void refuse(CallId call, ValueId found, std::string_view wanted) const;

  /// Partitions by `parts`, which has one element a call, as well as by key.
  void split_by(Column<ValueId> parts);
  [[nodiscard]] virtual std::string part_words(ValueId part) const {
    return BoundModel::subject(part);
  }

 private:
  /// How the calls of one operation are read.
  struct Reading {
    const Operation* operation = nullptr;
    Verb verb{};
    std::uint8_t input_shape = 0;  ///< one bit for the ValueShape, or none if it is ignored
    std::uint8_t output_shape = 0;
    bool may_echo = false;  ///< whether the output may repeat the input, whatever its shape
    ValueId input_mask = 0;
    ValueId output_mask = 0;
  };

  [[nodiscard]] bool is_adopted(ValueId id) const { return id >= pooled_ && id < small_integers; }
  void learn_operation(CallId call);
  void check_calls();
  void check_answer(CallId call, Reading& reading);
  bool calls_hold(const Value& part);
  Value as_calls_spell(const Value& part);

  Definition definition_;
  Marks marks_;
  std::unique_ptr<const History> owned_;
  Value initial_;
  std::vector<const Value*> carried_;
  std::set<std::string> initial_strings_;  ///< once a live check has asked about them
  boost::unordered_flat_map<ValueId, std::size_t> start_of_key_;
  ValueId pooled_ = static_cast<ValueId>(pool().size());
  std::vector<Reading> readings_;       ///< by the id of the operation's name
  std::unique_ptr<ValuePool> adopted_;  ///< its ids follow those of the history's pool
  std::vector<bool> in_calls_;          ///< by pooled value, once calls_hold() has needed it
  Column<ValueId> parts_;  ///< what split_by() made the key of each call, if it was called
  std::vector<std::pair<ValueId, ValueId>> keyed_parts_;  ///< if those stand for a key and a part
};

}  // namespace plumbline::builtin
