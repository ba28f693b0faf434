#pragma once

// The base of the two parsers whose values are EDN.

#include <utility>
#include <vector>

#include "edn.hpp"
#include "jepsen_events.hpp"

namespace plumbline {

/// What the parsers of EDN files and of text columns share.
class EdnEventParser : public PieceParser {
 public:
  explicit EdnEventParser(EventSink sink) : sink_(std::move(sink)) {}

  void prepare() final { sink_.prepare(batch_); }
  void commit(const PieceStart& start) final { sink_.commit(batch_, start); }
  void complete() final { sink_.complete(batch_); }

 protected:
  EventType read_type() {
    edn_.peek();
    if (edn_.take_word(":invoke")) return EventType::invoke;
    if (edn_.take_word(":ok")) return EventType::ok;
    const char* start = edn_.at();
    const std::string_view token = edn_.token();
    if (token.starts_with(':')) {
      if (const std::optional<EventType> type = event_type_named(token.substr(1))) return *type;
    }
    if (token.empty()) edn_.read(nullptr, 1);
    refuse_event_type(start, {start, edn_.at()});
  }

  /// Process, type and function, as positional events and text give them.
  Event read_leading_columns() {
    Event event;
    event.process = edn_.read_name(batch_.values);
    event.type = read_type();
    event.operation = edn_.read_name(batch_.values);
    return event;
  }

  void read_value(Event& event) {
    const char opener = edn_.peek();
    if (opener != '[' && opener != '(') {
      event.value = edn_.read(&batch_.values, 1);
      return;
    }
    edn_.take(opener);
    value_items_.clear();
    while (!edn_.take(opener == '[' ? ']' : ')')) {
      value_items_.push_back(edn_.read(&batch_.values, 2));
    }
    event.set_array(batch_.values, value_items_);
  }

  void add(Event event, Piece& piece, const char* start) {
    event.line = static_cast<std::uint32_t>(piece.lines.breaks_before(start));
    batch_.events.push_back(event);
  }

  EdnReader edn_;
  EventBatch batch_;

 private:
  EventSink sink_;
  std::vector<ValueId> value_items_;
};

}  // namespace plumbline
