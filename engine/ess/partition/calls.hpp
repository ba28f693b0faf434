#pragma once

// The command, the answer and the subject of each call of a history.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <plumbline/detail/machine.hpp>
#include <plumbline/history.hpp>

#include "symbolic/kind.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// A history's calls, as a specification sees them.
class Calls {
 public:
  /// A position in shapes(), with `detailed` added if the call has an input or another optional
  /// key.
  using Code = std::uint32_t;
  static constexpr Code detailed = Code{1} << 31;
  static constexpr Code view_read = detailed - 1;

  /// Throws Refusal for the first call that is neither a view nor a command that can be executed.
  Calls(const System& system, const History& history);

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] std::span<const CallShape> shapes() const { return shapes_; }
  [[nodiscard]] std::span<const Naming> namings() const { return namings_; }
  [[nodiscard]] const Naming& naming(Index command) const { return namings_[command]; }
  /// Whether any call has a shape.
  [[nodiscard]] bool occurs(Index shape) const { return occurs_[shape] != 0; }
  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] bool has_reads() const { return occurs_.back() != 0; }

  [[nodiscard]] std::span<const Code> codes() const { return codes_; }
  [[nodiscard]] bool is_command(CallId call) const {
    return codes_[call] != view_read && history_.status[call] != Status::failed;
  }
  [[nodiscard]] const CallShape& shape(CallId call) const {
    return shapes_[codes_[call] & ~detailed];
  }
  [[nodiscard]] const Command& command(CallId call) const {
    return system_.commands[shape(call).command];
  }
  /// Visits the commands whose shapes pass a test, with no pass over the calls if there are none.
  template <class Test, class Visit>
  void for_each(Test test, Visit visit) const {
    std::vector<std::uint8_t> passes;
    for (const CallShape& shape : shapes())
      passes.push_back(occurs(static_cast<Index>(passes.size())) && test(shape));
    if (std::count(passes.begin(), passes.end(), 1) == 0) return;
    for (CallId call = 0; call < history_.size(); ++call) {
      if (is_command(call) && passes[codes()[call] & ~Calls::detailed] != 0)
        visit(call, shape(call));
    }
  }
  [[nodiscard]] const EssDetail* detail(CallId call) const;
  /// Nothing if no input was recorded, or if it does not fit the command.
  [[nodiscard]] std::optional<std::vector<Value>> input(CallId call) const;

  /// The fast form of input(), as one id of the history's values for each field. It fails unless
  /// the input fits, and its texts, integers and booleans are spelled as input() gives them.
  bool input_ids(CallId call, std::vector<ValueId>& ids) const;
  [[nodiscard]] bool has_capitalised_uuids() const { return !folded_.empty(); }

  /// Each call's subject_key, or where that is empty the identity in its input or its events;
  /// `left_out` for a read. The spellings of one UUID give one subject.
  [[nodiscard]] std::span<const ValueId> subjects() const;
  /// Whether some call names a subject. Takes time linear in the calls.
  [[nodiscard]] bool is_subject(ValueId key) const;
  /// Whether a call's subject is no value of the type of any identity that it may stand for.
  [[nodiscard]] bool has_ill_typed_subject(CallId call) const;
  /// The subject whose name is empty.
  [[nodiscard]] ValueId nobody() const { return nobody_; }
  [[nodiscard]] Value name_of(ValueId subject) const;
  /// The subject with an identity, which no call need name.
  ValueId subject_of(const Value& identity);
  [[nodiscard]] std::optional<ValueId> find_subject(const Value& identity) const;
  /// The subject that a text of the history names, as an identity of the entity.
  [[nodiscard]] ValueId subject_of(Index entity, ValueId spelled) const;
  /// A key for calls that belong together and name no subject.
  ValueId nameless_subject();

  /// By subject, whether a read of the entity lists it. Empty if no read lists anything.
  [[nodiscard]] std::vector<bool> listed_rows(Index entity) const;

  /// The first of a call's request, if that has several calls and its command replays; or
  /// `no_call`.
  [[nodiscard]] CallId request_of(CallId call) const;
  [[nodiscard]] const std::vector<std::pair<CallId, CallId>>& requests() const { return requests_; }

 private:
  /// An input field, by the id of its name.
  struct InputField {
    std::optional<ValueId> name;
    Index type;
    bool any_text;  ///< every text is a value of its type
  };

  void list_shapes();
  void code_calls();
  [[noreturn]] void refuse(CallId call) const;
  void read_details();
  void name_from_input(CallId call);
  void name_from_events(const EssDetail& detail);
  void give_subject(CallId call, const Value& identity);
  void fold_uuids();
  void mark_ill_typed_subjects();
  Column<ValueId>& own_subjects();

  const System& system_;
  const History& history_;
  std::vector<Naming> namings_;
  std::vector<std::vector<InputField>> inputs_;  ///< by command
  std::vector<CallShape> shapes_;   ///< each is followed by the shape that it has without a subject
  std::vector<Index> first_shape_;  ///< by command
  std::vector<std::uint8_t> occurs_;
  Usage usage_;
  Column<Code> codes_;
  ValueId nobody_ = absent;
  Column<ValueId> subjects_;  ///< empty while they are the history's keys
  /// Names that the history's pool lacks, whose ids count down from the greatest.
  std::vector<Value> more_names_;
  std::unordered_map<std::string, ValueId> more_ids_;
  /// For a UUID with capitals, the spelling that stands for it.
  std::unordered_map<ValueId, ValueId> folded_;
  std::vector<std::pair<CallId, CallId>>
      requests_;  ///< each call with its request's first, ascending
};

}  // namespace plumbline::ess
