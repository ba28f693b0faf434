#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "interpret/store.hpp"
#include "interpret/values.hpp"
#include "ir/system.hpp"

/// Executes an ESS specification. Values are in the form of <plumbline/ess/values.hpp>. Nothing
/// here may be given a command or a view that is unsupported.
namespace plumbline::ess {

/// The checker's hook for values that nobody recorded. Other users leave it null.
class Unknowns;

enum class Truth : std::uint8_t { no, yes, unknown };

/// What a predicate can read.
struct Scope {
  std::span<const Value> input;  ///< a command's input or a view's parameters
  std::span<const Value> row;
  std::span<const Value> subject;  ///< the addressed row, in a filter over other rows
  std::span<const Value> caller;   ///< by System::caller; empty if there is none
  const Value* self = nullptr;     ///< in a type's invariant
  const Value* now = nullptr;      ///< a timestamp
  /// As in ESS's explorers, `==`, `!=` and membership decide on an absent value.
  bool absent_is_comparable = false;
  Unknowns* unknowns = nullptr;
};

/// What kept the leaves of a predicate from being decided.
struct Gaps {
  bool absent_input = false;
  bool absent_field = false;
  bool unwritten_field = false;
  bool undetermined = false;  ///< a generated value, the caller or the clock
};

/// Evaluates in Kleene's three values, and adds to `gaps` if it is given.
Truth evaluate(const Guard& guard, const Scope& scope, Gaps* gaps = nullptr);

/// One call of a command.
struct Request {
  const Command* command = nullptr;
  std::span<const Value> input;  ///< one value for each of Command::input
  bool input_absent = false;     ///< there was no input document; `input` is not read
  std::span<const Value> caller;
  const Value* now = nullptr;
  /// The identity that the implementation picks, if it creates a row and the choice is its own.
  const Value* identity = nullptr;
  bool absent_is_comparable = false;  ///< see Scope
  Unknowns* unknowns = nullptr;
};

/// One way in which a command may answer.
struct Branch {
  Index chosen = none;  ///< the outcome whose condition holds, if the search came to one
  /// What is answered: `chosen`, unless its row is missing or in the wrong state. `none` if the
  /// specification declares no outcome for the case.
  Index outcome = none;
};

struct Branches {
  /// The eligible external branches and then, unless `undecided` is set, the ordinary one.
  std::vector<Branch> possible;
  Index undecided = none;  ///< the outcome whose guard was reached and is unknown
};

/// Which outcomes can answer, in the order of precedence of ESS's interpreter.
Branches decide(const System& system, const Store& store, const Request& request);

/// Whether the condition of one outcome holds, whatever outcomes come before it. It adds to `gaps`
/// if that is given.
Truth holds(const System& system, const Store& store, const Request& request, Index outcome,
            Gaps* gaps = nullptr);

/// An event or an error, with one value for each of its declared fields.
struct Emitted {
  Index message = none;
  std::vector<Value> fields;
};

/// What an outcome does.
struct Step {
  enum class Status : std::uint8_t {
    done,
    impossible,  ///< its identity is taken, its row is missing, or a selection is not one row
    undecided,   ///< it depends on a value that is not determined, or on a dangling reference
  };

  Status status = Status::done;
  Index outcome = none;
  Emitted error;  ///< `message` is `none` for a success
  std::vector<Emitted> events;
  std::vector<Change> changes;  ///< for Store::commit(); the subject's comes first
};

/// The effects of an outcome, whether or not its condition holds. The store is not changed.
Step perform(const System& system, const Store& store, const Request& request, Index outcome);

/// Every possible result of a command. An undecided guard gives a last step that is `undecided`,
/// and an undeclared answer one whose outcome is `none`. Impossible steps are left out.
std::vector<Step> execute(const System& system, const Store& store, const Request& request);

struct ViewAnswer {
  /// One value for each column. Rows that `order_by` does not tell apart are in creation order.
  std::vector<std::vector<Value>> rows;
  std::size_t total = 0;  ///< before paging
  /// The filter was unknown for some row, which is hidden.
  bool undetermined = false;
};

/// `params` has one value for each of View::params.
ViewAnswer query(const System& system, const Store& store, const View& view,
                 std::span<const Value> params = {});

}  // namespace plumbline::ess
