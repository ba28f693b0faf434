#pragma once

// Turns the events of a Jepsen history, in their order, into calls.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <plumbline/formats.hpp>

#include "growing_history.hpp"
#include "independence.hpp"
#include "jepsen_events.hpp"
#include "jepsen_screening.hpp"
#include "live/feed.hpp"

namespace plumbline {

/// Pairs Jepsen events into calls. Members throw Refusal, naming the line.
class JepsenCalls final : public live::Feed {
 public:
  JepsenCalls(const ReadOptions& options, Watch& watch);

  /// Says that events come sorted, with instants as their times. `files` names those that were
  /// joined, and is empty for a single file.
  void take_times_as_instants(const std::vector<std::string>& files);
  void add(const EventBatch& batch, const PieceStart& start);
  /// Does the work of add(), with the same result, and most of it on all cores.
  EventSink sink();
  /// How many events are not yet paired, because their values may or may not be [key value] pairs.
  [[nodiscard]] std::size_t events_waiting() const { return events_waiting_; }
  /// Says that no event will come to settle that.
  void close();
  History finish();

  History& calls() override { return history_; }
  void keep(const std::vector<CallId>& kept) override;
  void move_values(PoolCopier& copier) override;
  void screen_keys() const override { require_one_spelling_of_keys(history_); }
  void screen_values() const override { value_fields_.require_values(); }
  void annotate(History& some_calls) const override;

 private:
  /// A process's unanswered invocation.
  struct Outstanding {
    CallId call = no_call;       ///< `no_call` if it is left out
    ValueId operation = absent;  ///< `absent` if the process is idle
    ValueId key = absent;
    std::uint32_t line = 0;
    TimeAgreement::Invocation timing;
  };

  void look_for_wrapping(const EventBatch& batch, const PieceStart& start);
  /// Returns false if the batch has to wait until the wrapping is clear.
  bool is_due(const EventBatch& batch, const PieceStart& start);
  void pair_waiting();
  template <class Visit>
  void for_each_outstanding(Visit visit);
  void pair(const EventBatch& batch, const PieceStart& start);
  [[nodiscard]] bool admits(const InnerCalls& inner) const;
  /// Pairs the outer events, and leaves the rows of the inner calls to store_inner().
  void pair_outer(EventBatch& batch, const PieceStart& start);
  void store_inner(const EventBatch& batch);
  void take(const Event& event, const ValuePool& values, const PieceStart& start);
  /// An operation by its new name, if it has one.
  [[nodiscard]] ValueId renamed(ValueId operation) const;
  ValueId unnamed_operation(const Event& event, const Outstanding& outstanding);
  void invoke(const Event& event, ValueId operation, Outstanding& outstanding);
  void complete(const Event& event, ValueId operation, Outstanding& outstanding);
  /// Keeps what a fail or an info says beyond its type.
  void mark(const Event& event, CallId call);
  Outstanding& outstanding_of(ValueId process);
  ValueId whole_value(const Event& event);
  ValueId key_of(const Event& event);
  void note_key_field(bool present);
  bool keeps(ValueId key) const;

  std::string shown(ValueId id) const;
  std::string why_wrapped() const;
  [[noreturn]] void refuse(const char* code, const std::string& fault) const;

  const ReadOptions& options_;
  GrowingHistory growing_;
  History& history_ = growing_.history;
  CallId calls_ = 0;
  Instant events_ = 0;
  Instant now_ = 0;           ///< the instant of the event at hand
  std::uint32_t line_ = 0;    ///< and its line
  std::uint16_t file_ = 0;    ///< and its file
  bool after_error_ = false;  ///< whether the last event could have text that runs over lines

  bool timed_ = false;
  bool compares_times_;
  TimeAgreement times_;
  Timestamp last_invoked_;  ///< the greatest time of an invocation in the pieces so far
  ValueFields value_fields_;
  std::vector<ValueId> files_;
  std::vector<std::pair<ValueId, ValueId>> renamed_;

  std::uint32_t keyed_line_ = 0;    ///< of the first invocation with a key field
  std::uint32_t keyless_line_ = 0;  ///< of the first one without

  std::vector<Outstanding> numbered_;  ///< by process, for the usual small numbers
  std::unordered_map<ValueId, Outstanding> others_;

  Wrapping wrapping_;
  /// Of the invocation that showed it, or of the first unclear one.
  std::size_t wrapping_line_ = 0;
  bool has_key_fields_ = false;
  /// The pieces that came before the wrapping was clear.
  std::vector<std::pair<EventBatch, PieceStart>> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::size_t events_waiting_ = 0;
};

[[noreturn]] void refuse_for_no_events(const std::string& cause);

}  // namespace plumbline
