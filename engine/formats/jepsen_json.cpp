// Parses Jepsen events that are JSON objects.

#include "io/json_pieces.hpp"
#include "jepsen_events.hpp"
#include "json_skipping.hpp"

namespace plumbline {
namespace {

class JsonEventParser final : public JsonPieceParser {
 public:
  JsonEventParser(bool in_array, EventSink sink)
      : JsonPieceParser(in_array, Numbers::by_value), sink_(std::move(sink)) {}

  void prepare() override { sink_.prepare(batch_); }
  void commit(const PieceStart& start) override { sink_.commit(batch_, start); }
  void complete() override { sink_.complete(batch_); }

 private:
  void clear() override { batch_.clear(); }

  void drop_last() override { batch_.events.pop_back(); }
  void misshapen(const BadText& fault) override { throw fault; }

  [[gnu::flatten]] void read(Piece& piece) override {
    // An event that is built elsewhere and copied would wait for each of its narrow stores.
    Event& event = batch_.events.emplace_back();
    try {
      read(event, piece);
    } catch (...) {
      drop_last();
      throw;
    }
  }

  void read(Event& event, Piece& piece) {
    const char* start = json_.at();
    unsigned seen = 0;
    json_.members(keys_, event_field_named, [&](EventField field, std::string_view name) {
      if ((seen & field & single_fields) != 0) refuse_repeated_key(start, name);
      seen |= field;
      switch (field) {
        case process_field:
          event.process = intern(batch_.values);
          break;
        case type_field:
          event.type = read_type();
          break;
        case f_field:
          event.operation = intern(batch_.values);
          break;
        case value_field:
          event.type == EventType::fail || event.type == EventType::info ? read_remark(event)
                                                                         : read_value(event);
          break;
        case key_field:
          event.key = intern(batch_.values);
          break;
        case time_field:
          read_time(event);
          break;
        case index_field:
          json_.skip(1);
          break;
        default:
          read_rare_field(event, field, name, seen);
      }
    });
    finish_event(event, seen, start);
    event.line = static_cast<std::uint32_t>(piece.lines.breaks_before(start));
  }

  EventType read_type() {
    if (json_.take_word(R"("invoke")")) return EventType::invoke;
    if (json_.take_word(R"("ok")")) return EventType::ok;
    const char* start = json_.at();
    const std::string_view name = *start == '"' ? json_.string() : json_.token();
    const std::optional<EventType> type = event_type_named(name);
    if (!type || *start != '"') refuse_event_type(start, name);
    return *type;
  }

  void read_value(Event& event) {
    if (json_.peek() != '[') {
      event.value = intern(batch_.values);
      return;
    }
    json_.take('[');
    value_items_.clear();
    if (!json_.take(']')) {
      const ValueId first = intern(batch_.values, 2);
      const ValueId second = json_.take(',') ? intern_likely_pair(batch_.values, 2) : absent;
      if (second != absent && json_.take(']')) {
        event.value = first;
        event.second = second;
        return;
      }
      value_items_ = {first};
      if (second != absent) value_items_.push_back(second);
      while (json_.take(',')) value_items_.push_back(intern(batch_.values, 2));
      json_.expect(']', "a comma or `]`");
    }
    event.set_array(batch_.values, value_items_);
  }

  /// The value of a fail or an info seldom counts, so one with a bad escape is taken as nil.
  [[gnu::noinline]] void read_remark(Event& event) {
    const JsonReader::Mark start = json_.mark();
    try {
      read_value(event);
    } catch (const BadText&) {
      json_.rewind(start);
      skip_unused(json_, 1);
    }
  }

  void read_time(Event& event) {
    std::uint64_t whole = 0;
    if (json_.take_whole(whole)) {
      event.time = {static_cast<std::int64_t>(whole)};
    } else {
      event.time = read_other_time();
    }
  }

  [[gnu::noinline]] Timestamp read_other_time() {
    if (json_.peek() == '"') return read_timestamp(json_.string());
    if (json_.peek() != '[' && json_.peek() != '{') return read_timestamp(json_.literal());
    skip_unused(json_, 1);
    return {};
  }

  [[gnu::noinline]] void read_rare_field(Event& event, EventField field, std::string_view name,
                                         unsigned seen) {
    const char* start = json_.at();
    if (field == nil_means_field) {
      event.nil_means = nil_meaning(batch_.values.text(intern(batch_.values)), start);
      return;
    }
    if (field == node_field && json_.peek() != '[' && json_.peek() != '{') {
      event.node = intern(batch_.values);
      return;
    }
    if (field == other_field && (seen & value_field) == 0) {
      note_other_field(event, batch_.values, name);
    }
    skip_unused(json_, 1);
    if (field == error_field) event.error = definite_error({start, json_.at()});
  }

  EventSink sink_;
  EventBatch batch_;
  KeyOrder<EventField> keys_;
  std::vector<ValueId> value_items_;
};

}  // namespace

std::unique_ptr<PieceParser> make_json_event_parser(bool in_array, EventSink sink) {
  return std::make_unique<JsonEventParser>(in_array, std::move(sink));
}

}  // namespace plumbline
