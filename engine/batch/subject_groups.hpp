#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/formats.hpp>

#include "ir/system.hpp"

namespace plumbline {

/// Which subjects of an ESS history must be checked by the same shard. A group may be larger than
/// it need be, never smaller.
class SubjectGroups {
 public:
  /// Shows every call of the history to a visitor, in order.
  using Stream = std::function<void(const std::function<void(const CallOutline&)>&)>;

  /// Streams the history once, or twice if it has retries or lost creations.
  SubjectGroups(const ess::System& system, const Stream& stream);

  /// False if calls may reach beyond their subjects, so that all are one group.
  [[nodiscard]] bool separable() const { return separable_; }
  /// The subject that stands for the group of this one, which need not be in the history.
  [[nodiscard]] std::string_view group_of(std::string_view subject) const;

  /// If the history has view reads, a subject whose calls settle when all writes stopped: one with
  /// an unanswered command, or else the one whose command returned last.
  [[nodiscard]] std::optional<std::string_view> last_writer() const;

 private:
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
  };

  void survey(const CallOutline& call);
  void note_creation(const CallOutline& call);
  void join(std::string_view a, std::string_view b);

  const ess::System* system_;
  std::vector<bool> called_;
  bool separable_ = true;
  bool has_reads_ = false;
  std::optional<std::string> last_writer_;
  Instant last_return_ = 0;

  /// The subject of each call that was retried.
  boost::unordered_flat_map<Uuid, std::string> retried_;
  /// The entities of which a call that names no subject may have created a row.
  std::vector<ess::Index> lost_entities_;
  /// The subjects for which no lost creation can stand in.
  boost::unordered_flat_set<std::string, TextHash, std::equal_to<>> created_;
  /// A union-find forest. A subject that is not here leads its own group.
  boost::unordered_flat_map<std::string, std::string, TextHash, std::equal_to<>> parent_;
};

}  // namespace plumbline
