#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <plumbline/formats.hpp>

#include "growing_history.hpp"
#include "independence.hpp"
#include "jepsen_events.hpp"

namespace plumbline {

/// Pairs Jepsen events into calls. Members throw Refusal, naming the line.
class JepsenCalls {
 public:
  JepsenCalls(const ReadOptions& options, Watch& watch);

  void add(const EventBatch& batch, const PieceStart& start);
  History finish();

 private:
  /// A process's unanswered invocation.
  struct Outstanding {
    CallId call = no_call;       ///< `no_call` if it is left out
    ValueId operation = absent;  ///< `absent` if the process is idle
    ValueId key = absent;
    std::uint32_t line = 0;
  };

  void look_for_wrapping(const EventBatch& batch, const PieceStart& start);
  void pair_waiting();
  void pair(const EventBatch& batch, const PieceStart& start);
  /// Whether the event is the nemesis's, or a note by some other process that is no client.
  bool is_remark(ValueId process, EventType type, const Outstanding& outstanding) const;
  void invoke(const Event& event, Outstanding& outstanding);
  void complete(const Event& event, Outstanding& outstanding);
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
  std::uint32_t line_ = 0;    ///< of the event at hand
  bool after_error_ = false;  ///< whether the last event could have text that runs over lines

  std::uint32_t keyed_line_ = 0;    ///< of the last invocation with a key field
  std::uint32_t keyless_line_ = 0;  ///< of the last one without

  std::vector<Outstanding> numbered_;  ///< by process, for the usual small numbers
  std::unordered_map<ValueId, Outstanding> others_;

  Wrapping wrapping_;
  /// Of the invocation that showed it, or of the first unclear one.
  std::size_t wrapping_line_ = 0;
  bool has_key_fields_ = false;
  /// The pieces that came before the wrapping was clear.
  std::vector<std::pair<EventBatch, PieceStart>> waiting_;
  std::size_t waiting_bytes_ = 0;
};

[[noreturn]] void refuse_for_no_events(const std::string& cause);

}  // namespace plumbline
