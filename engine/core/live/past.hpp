#pragma once

// What a live check knows of the calls that it has dropped.

#include <any>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/partitions.hpp>

#include "interning/pool_copier.hpp"
#include "live/name_set.hpp"

namespace plumbline::live {

struct SubjectPast {
  /// The state after the dropped calls, in the one order of them that was chosen. Other orders may
  /// leave other states, so this can prove a pass and never a violation. It is empty if the subject
  /// is *lost*: then no order is known.
  std::any state;
  /// Every dropped call returned before this.
  Instant dropped_until = std::numeric_limits<Instant>::min();
  std::uint64_t scope = 0;  ///< for the names of its cells and elements
  std::size_t bytes = 0;    ///< about what the state holds
  /// Whether each dropped call only read, or was on an element that Past::elements holds.
  bool only_elements = true;
  /// A superset of the states that any order is in at an instant; see possible_states.hpp. Before
  /// any instant, those are the model's initial ones.
  std::vector<std::any> possible;
  Instant possible_at = std::numeric_limits<Instant>::min();

  [[nodiscard]] bool has_possible() const {
    return !possible.empty() || possible_at == std::numeric_limits<Instant>::min();
  }
};

class Past {
 public:
  /// Null if no call of the subject has been dropped. The result holds until the next change.
  [[nodiscard]] const SubjectPast* find(ValueId subject) const;
  [[nodiscard]] bool empty() const { return subjects() == 0; }
  /// How many subjects have had calls dropped.
  [[nodiscard]] std::size_t subjects() const { return subjects_.size() + forgotten_; }
  /// For a subject whose calls are being dropped.
  SubjectPast& open(const ValuePool& pool, ValueId subject);
  /// Must precede find(). If the subject may have been forgotten, it is entered again, as lost.
  void recall(const ValuePool& pool, ValueId subject);

  /// Forgets the subjects that have been out of use the longest, if all take more than `bytes`.
  /// Those that had calls dropped since the last time stay.
  void forget_beyond(std::size_t bytes);
  /// Moves every ValueId to another pool.
  void move_values(PoolCopier& copier);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  NameSet cells{std::size_t{1} << 21};
  NameSet elements{std::size_t{1} << 20};

 private:
  boost::unordered_flat_map<ValueId, SubjectPast> subjects_;
  NameSet names_{std::size_t{1} << 21};
  Instant latest_ = std::numeric_limits<Instant>::min();  ///< of all `dropped_until`
  std::size_t bytes_ = 0;
  std::size_t forgotten_ = 0;
};

/// Says where the subjects of one history start.
struct Starts {
  enum class From : std::uint8_t { carried_state, possible_states };

  const Past& past;
  std::span<const ValueId> subject_of;  ///< by call
  const Partitions& subjects;
  From from = From::carried_state;
  /// The first call that was seen to need what has been forgotten. No pass is then certain.
  mutable std::atomic<CallId> missed = no_call;

  [[nodiscard]] const SubjectPast* of(CallId call) const { return past.find(subject_of[call]); }
  /// Empty if the subject starts as the model says.
  [[nodiscard]] std::span<const std::any> states_of(CallId call) const {
    const SubjectPast* subject = of(call);
    if (subject == nullptr) return {};
    return from == From::carried_state ? std::span(&subject->state, 1) : subject->possible;
  }
  void miss(CallId call) const;
};

/// For each string, whether calls have had it, and whether they have had the keyword of its name.
using Spellings = std::map<std::string, std::array<bool, 2>>;

/// A BoundModel that can be checked live is also one of these.
class Resumable {
 public:
  Resumable() = default;
  Resumable(const Resumable&) = delete;
  Resumable& operator=(const Resumable&) = delete;
  virtual ~Resumable() = default;

  /// Makes each subject start in the state that Machine::save() gave for it, if any. It is called
  /// before any search, and `starts` outlives the model.
  virtual void resume(const Starts& starts) = 0;
  /// A string of the initial state stands for a keyword if the calls have only that. This adds the
  /// spellings that the calls have to those seen before, and says whether one string has both.
  virtual bool mixes_spellings(Spellings& /*seen*/) { return false; }
  /// Whether the completion of such a call may say that it had another argument.
  [[nodiscard]] virtual bool completion_gives_argument(std::string_view /*operation*/) const {
    return false;
  }
  /// Whether it is a user's model with whole states. Only such a one can start from several.
  [[nodiscard]] virtual bool may_lack_facts() const { return false; }
  /// Whether BoundModel::element() ever gives one.
  [[nodiscard]] virtual bool has_elements() const { return false; }
  /// For a call on an element: 1 if it inserts that, -1 if it removes it, and otherwise 0.
  [[nodiscard]] virtual int insertions(CallId /*call*/) const { return 0; }
  /// Whether a call that overwrites by its facts leaves nothing of the state, whatever is loaded.
  [[nodiscard]] virtual bool overwrites_all() const { return true; }
};

}  // namespace plumbline::live
