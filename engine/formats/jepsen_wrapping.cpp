// The part of JepsenCalls that settles whether values are [key value] pairs, and holds events back
// until that is clear.

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "jepsen_calls.hpp"

namespace plumbline {

bool JepsenCalls::is_due(const EventBatch& batch, const PieceStart& start) {
  if (wrapping_ == Wrapping::unclear) look_for_wrapping(batch, start);
  if (wrapping_ == Wrapping::unclear && wrapping_line_ != 0) {
    waiting_.emplace_back(batch, start);
    events_waiting_ += batch.events.size();
    waiting_bytes_ += batch.values.bytes() + std::span(batch.events).size_bytes();
    growing_.set_other_bytes(waiting_bytes_);
    return false;
  }
  pair_waiting();
  return true;
}

void JepsenCalls::look_for_wrapping(const EventBatch& batch, const PieceStart& start) {
  for (const Event& event : batch.events) {
    if (event.type != EventType::invoke || is_nemesis(batch.values, event.process)) continue;
    has_key_fields_ = has_key_fields_ || event.key != absent;
    std::string_view name = event.operation == absent ? "txn" : batch.values.text(event.operation);
    if (!renamed_.empty()) {
      const auto renamed = options_.rename.find(std::string(name));
      if (renamed != options_.rename.end()) name = renamed->second;
    }
    wrapping_ = wrapping_shown_by(batch.values, name, event.value, event.second);
    if (wrapping_ != Wrapping::unclear || wrapping_line_ == 0) {
      wrapping_line_ = start.position.line + event.line;
    }
    if (wrapping_ != Wrapping::unclear) return;
  }
}

void JepsenCalls::pair_waiting() {
  if (waiting_.empty()) return;
  for (const auto& [batch, start] : waiting_) pair(batch, start);
  waiting_.clear();
  events_waiting_ = 0;
  growing_.set_other_bytes(0);
}

void JepsenCalls::close() {
  if (wrapping_ == Wrapping::unclear && !waiting_.empty()) {
    if (!has_key_fields_) {
      throw Refusal("history.ambiguous-pairs",
                    fmt::format("line {}: every value could be a [key value] pair, and no read "
                                "invoked with [key nil] settles it; pass --independent or "
                                "--no-independent",
                                wrapping_line_));
    }
    wrapping_ = Wrapping::plain;
    pair_waiting();
  }
  if (events_ == 0) refuse_for_no_events("the file has no events");
}

void JepsenCalls::annotate(History& some_calls) const {
  if (wrapping_ == Wrapping::pairs && options_.independent) {
    some_calls.key_spelling = KeySpelling::declared_pairs;
  } else if (wrapping_ == Wrapping::pairs) {
    some_calls.key_spelling = KeySpelling::inferred_pairs;
    some_calls.notes.emplace_back(
        "Values were read as independent [key value] pairs, because reads are invoked with "
        "[key nil]. Pass --no-independent if they are not.");
  }
}

std::string JepsenCalls::why_wrapped() const {
  if (options_.independent) return "though --independent says that values are pairs";
  return fmt::format(
      "though line {} is invoked with [key nil]; mend the event, or pass --no-independent if "
      "values are no pairs",
      wrapping_line_);
}

}  // namespace plumbline
