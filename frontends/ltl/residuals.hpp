#pragma once

// The formulas that progression leaves, each held once.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

// GCC 12 takes the move of a small_vector's inline items for a read past their end.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/hash_index.hpp>
#include <plumbline/ltl/validity.hpp>

#include "program.hpp"

namespace plumbline::ltl {

/// A residual holds no count and no captured value, only the numbers of registers that do: a clock
/// is the position at which a count began. So residuals repeat, and their transitions can be
/// cached, whatever the deadline. A lower register is an older one.
using RegisterId = std::uint32_t;
/// Registers filled from the state that is being read, until the residual is renumbered.
inline constexpr RegisterId new_clock = RegisterId{1} << 30;
constexpr RegisterId new_capture(VariableId variable) { return new_clock + 1 + variable; }
/// In place of a clock: the count has yet to begin, or has run out.
inline constexpr RegisterId unstarted = ~RegisterId{0};
inline constexpr RegisterId expired = unstarted - 1;

using ResidualId = std::uint32_t;
using IdList = boost::container::small_vector<std::uint32_t, 6>;
inline std::span<const std::uint32_t> span_of(const IdList& list) {
  return {list.data(), list.size()};
}

/// What the rest of a trace must satisfy.
struct Residual {
  enum class Kind : std::uint8_t {
    satisfied,
    failed,  ///< the items are the tags to blame
    next,    ///< the subject is a rule for the next state; the items hold its free variables
    all,
    any,
    tag,
  };

  Kind kind = Kind::satisfied;
  Operator strength = Operator::weak_next;
  std::uint32_t subject = 0;
  RegisterId clock = unstarted;
  IdList items;

  // The rest follows from the above.
  Validity validity = Validity::definitely_true;
  bool demands = false;     ///< a required next remains
  bool may_demand = false;  ///< now or after more states
  bool insistent = true;    ///< it demands states for as long as it is undecided
  bool has_clocks = false;
  bool has_deadlines = false;  ///< some of its clocks run for `within` or `throughout`
  /// Of three copies that differ in age, the middle one demands a state only if another does.
  bool extremes_suffice = true;
  std::uint32_t captures = 0;  ///< one more than its newest register that holds a capture
  std::uint32_t size = 1;
  std::uint32_t depth = 1;
  std::uint64_t shape = 0;  ///< a hash that leaves out which clocks it uses
  std::uint64_t seen_in_join = 0;

  [[nodiscard]] bool has_operands() const { return kind >= Kind::all; }
  [[nodiscard]] bool has_registers() const { return has_clocks || captures > 0; }
};

/// Holds each distinct residual once, with constants folded and repeats dropped. References stay
/// valid. Making one that is too large or too deep throws Refusal (`ltl.limit`).
class Residuals {
 public:
  static constexpr ResidualId satisfied = 0;
  static constexpr ResidualId failed = 1;  ///< with no tag to blame

  explicit Residuals(const Program& program);

  const Residual& operator[](ResidualId id) const { return nodes_[id]; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  ResidualId next(Operator strength, SubformulaId rule, RegisterId clock, IdList variables);
  ResidualId tag(TagId tag, ResidualId body);
  ResidualId join(Residual::Kind kind, std::span<const ResidualId> operands);
  /// The same residual from `source`, which may be this store, with its registers renamed.
  ResidualId copy(const Residuals& source, ResidualId id,
                  const std::function<RegisterId(RegisterId)>& renamed);

  /// True only if `a` is at most as valid as `b` on every continuation.
  [[nodiscard]] bool entails(ResidualId a, ResidualId b) const;

 private:
  ResidualId intern(Residual node);
  void derive(Residual& node) const;
  ResidualId merge_failures(ResidualId first, ResidualId second);
  void drop_outrun_copies(Residual::Kind kind, IdList& operands) const;

  const Program* program_;
  std::deque<Residual> nodes_;
  HashIndex index_;
  std::uint64_t joins_ = 0;
  std::size_t bytes_ = 0;
};

/// A residual with the same validity and demand on every continuation, less parts that repeat what
/// an enclosing level already settles.
ResidualId simplify_in_context(Residuals& residuals, ResidualId id);

/// Appends, without repeats, the tags over the parts whose validity is false.
void collect_tags(const Residuals& residuals, ResidualId id, std::vector<TagId>& tags);
/// The chain down to each of the innermost of these tags, as in `a > b, a > c`.
std::string trail_of(const Program& program, const std::vector<TagId>& tags);
/// Appends the residual in words, until `text` is a few lines long.
void describe(const Residuals& residuals, ResidualId id, std::string& text);

}  // namespace plumbline::ltl
