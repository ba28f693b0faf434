// Subjects are tied in three ways. A retry is tied to its original. A creation that lost its answer
// has the subject "", and may have made any subject that is not known to be created otherwise, so
// all of those are tied to "". And any two may be tied by a command that crosses rows, a binding, a
// branch that one call arranges for another, or a call that does not say which row it addressed.

#include "subject_groups.hpp"

#include <algorithm>

#include "partition/links.hpp"

namespace plumbline {
namespace {

bool may_delete(const ess::System& system) {
  for (const ess::Command& command : system.commands) {
    for (const ess::Outcome& outcome : command.outcomes) {
      if (outcome.subject.effect == ess::Effect::deletes) return true;
    }
  }
  return false;
}

}  // namespace

SubjectGroups::SubjectGroups(const ess::System& system, const Stream& stream)
    : system_(&system), called_(system.commands.size()) {
  stream([&](const CallOutline& call) { survey(call); });
  separable_ = separable_ && ess::subjects_stand_alone(system, {called_, called_});
  // A subject's own creation rules a lost one out only if the row stays, and is of the same entity.
  if (lost_entities_.size() > 1 || (!lost_entities_.empty() && may_delete(system))) {
    separable_ = false;
  }
  if (!separable_ || (retried_.empty() && lost_entities_.empty())) return;

  std::vector<std::pair<std::string, std::string>> retries;
  stream([&](const CallOutline& call) {
    note_creation(call);
    if (const auto found = retried_.find(call.id); found != retried_.end())
      found->second = call.key;
    if (!call.retry_of) return;
    const std::string& original = retried_[*call.retry_of];
    if (original != call.key) retries.emplace_back(original, call.key);
  });
  for (const auto& [original, retry] : retries) join(original, retry);
}

void SubjectGroups::survey(const CallOutline& call) {
  if (call.retry_of) retried_.try_emplace(*call.retry_of);
  if (call.arranges) separable_ = false;
  const ess::Index command = ess::index_of(system_->commands, call.operation);
  if (command == ess::none) {
    has_reads_ = true;
    return;
  }
  called_[command] = true;
  if (!last_writer_ || call.returned > last_return_) {
    last_writer_ = call.key;
    last_return_ = call.returned;
  }
  const ess::Command& declared = system_->commands[command];
  // It refuses the whole history, whatever the other subjects come to.
  if (!declared.unsupported.empty()) separable_ = false;
  if (!call.key.empty()) return;
  if (declared.subject || declared.creation) separable_ = false;
  for (const ess::Outcome& outcome : declared.outcomes) {
    const ess::Index entity = outcome.subject.entity;
    if (outcome.subject.effect == ess::Effect::creates &&
        (call.status != Status::ok || outcome.name == call.outcome) &&
        std::find(lost_entities_.begin(), lost_entities_.end(), entity) == lost_entities_.end()) {
      lost_entities_.push_back(entity);
    }
  }
}

void SubjectGroups::note_creation(const CallOutline& call) {
  const ess::Index command = ess::index_of(system_->commands, call.operation);
  if (lost_entities_.empty() || command == ess::none) return;
  for (const ess::Outcome& outcome : system_->commands[command].outcomes) {
    if (outcome.name == call.outcome && outcome.subject.effect == ess::Effect::creates &&
        outcome.subject.entity == lost_entities_.front()) {
      created_.emplace(call.key);
    }
  }
}

void SubjectGroups::join(std::string_view a, std::string_view b) {
  const std::string first(group_of(a));
  const std::string second(group_of(b));
  // The least subject leads, so "" stays the leader of those that a lost creation may have made.
  if (first != second) parent_[std::max(first, second)] = std::min(first, second);
}

std::string_view SubjectGroups::group_of(std::string_view subject) const {
  if (!separable_ || (!lost_entities_.empty() && !created_.contains(subject))) return {};
  for (auto up = parent_.find(subject); up != parent_.end(); up = parent_.find(subject)) {
    subject = up->second;
  }
  return subject;
}

std::optional<std::string_view> SubjectGroups::last_writer() const {
  return has_reads_ && last_writer_ ? std::optional<std::string_view>(*last_writer_) : std::nullopt;
}

}  // namespace plumbline
