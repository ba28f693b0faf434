#pragma once

// The constraint solver, which lets the interpreter run on values that nobody recorded.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <plumbline/detail/watch.hpp>

#include "interpret/unknowns.hpp"
#include "symbolic/state.hpp"

namespace plumbline::ess {

/// One bit for each Imprecision.
using Imprecisions = std::uint8_t;
constexpr Imprecisions bit_of(Imprecision cause) {
  return static_cast<Imprecisions>(1U << static_cast<unsigned>(cause));
}

/// Walks a tree of choices depth first, by running the same code once for each leaf, and accounts
/// for the work of all the runs.
class Choices {
 public:
  explicit Choices(Meter& meter) : meter_(meter) {}

  std::size_t choose(std::size_t count);
  /// Turns to the next leaf; false after the last.
  bool advance();

  /// Counts work, in units of about one row copied. It may throw Interrupted.
  void spend(std::uint64_t work);
  [[nodiscard]] std::uint64_t work() const { return work_; }
  /// Whether the tree has taken more runs or work than one step may.
  [[nodiscard]] bool exhausted() const;

 private:
  Meter& meter_;
  std::vector<std::pair<std::size_t, std::size_t>> path_;  ///< what was chosen, and of how many
  std::size_t depth_ = 0;
  std::size_t runs_ = 0;
  std::uint64_t work_ = 0;
};

/// Follows the unknowns of a state through one run of the interpreter.
///
/// The runs of one tree of choices together cover every value of every unknown, which is what makes
/// a violation sound. A run that ends with no imprecision has constraints that real values satisfy,
/// and every store of its state is reached by some of them, which is what makes a pass sound.
class ConstraintSolver : public Unknowns {
 public:
  ConstraintSolver(const System& system, SymbolicState state, Choices& choices);

  [[nodiscard]] const SymbolicState& state() const { return state_; }
  /// No values agree with this run, or it is of no interest.
  [[nodiscard]] bool is_dead() const { return dead_; }
  [[nodiscard]] Imprecisions imprecisions() const { return imprecisions_; }

  void require(bool condition) { dead_ |= !condition; }
  void note(Imprecision cause) { imprecisions_ |= bit_of(cause); }
  /// Ends the run: leaves only relations that a state can hold, and makes sure of the texts.
  void finish();

  std::size_t choose(std::size_t count) final;
  bool guess(Imprecision cause) final;
  void give_up(Imprecision cause) final;
  Value fresh(Index type) final;
  Value open(const Value& value) final;
  Value count(const Value& text_or_collection) final;
  Value elements(const Value& collection) final;
  Value shift(const Value& value, const Value& amount) final;
  Value concretize(const Value& value) final;
  Truth compare(const Value& a, Comparison comparison, const Value& b) final;
  Truth passes(const Value& text, TextTest test, bool trimmed, const std::string& operand) final;

 protected:
  void keep_invariant(const Guard& invariant, Scope scope);
  /// Whether a value is an unknown text that can be held as one of a list.
  [[nodiscard]] bool may_be_listed(const Value& value) const;
  /// For such a value: whether it may be a text, and the demand that it is or is not one of some.
  [[nodiscard]] bool may_be(const Value& value, const Value& text) const;
  void require_listed(const Value& value, std::vector<Value> texts, bool within);

  const System& system_;
  SymbolicState state_;

 private:
  [[nodiscard]] Resolved resolved(const Value& value) const {
    return resolve(system_, state_, value);
  }
  [[nodiscard]] const Type& type_of(Index variable) const;
  [[nodiscard]] Domain& domain_of(Index variable) { return state_.variables[variable].domain; }

  /// Accounts for one pass over the relations, and gives up if the step has had its share.
  void spend_on_relations();

  void open_variable(Index variable);
  void open_newtype(Index variable, const Type& type);
  void open_scalar(Index variable, const Type& type);

  Truth compare_with_value(const Resolved& a, Orders wanted, const Value& b);
  Truth compare_variables(const Resolved& a, Orders wanted, const Resolved& b);
  /// Requires that `a` lies in one of `orders` against `b`.
  void constrain(const Value& a, Orders orders, const Value& b);
  void restrict(Index variable, Orders orders, const Value& point);
  void relate(Relation relation);
  void unify(const Relation& relation);
  /// What is known of the order of two unbound variables.
  [[nodiscard]] Orders known_orders(Index a, Index b, const Value& offset) const;

  /// The domain of a text's or a collection's length, if that has been looked at.
  std::optional<Domain> lengths_of(Index variable);
  std::optional<Value> some_point(Index variable, std::size_t free = 0);
  bool has_values_to_spare(Index variable);
  void revisit_relations();
  void narrow(const Relation& relation);
  void narrow_both(const Relation& relation);
  [[nodiscard]] std::ptrdiff_t relations_of(Index variable) const;
  bool eliminate(const Relation& relation, const std::vector<bool>& needed);
  void check_texts();

  Choices& choices_;
  Imprecisions imprecisions_ = 0;
  bool dead_ = false;
  int opening_ = 0;  ///< how deep invariants have led into a recursive type
};

}  // namespace plumbline::ess
