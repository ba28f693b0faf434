#include "formats/jepsen_events.hpp"
#include "formats/json_pieces.hpp"

namespace plumbline {
namespace {

class JsonEventParser final : public JsonPieceParser {
 public:
  JsonEventParser(bool in_array, EventCommit commit)
      : JsonPieceParser(in_array), commit_(std::move(commit)) {}

  void commit(const PieceStart& start) override { commit_(batch_, start); }

 private:
  void clear() override { batch_.clear(); }

  void misshapen(const char* start, const std::string& fault) override {
    throw BadText(start, fault);
  }

  void read(ondemand::object object, const char* start, Piece& piece) override {
    Event event;
    unsigned seen = 0;
    for (ondemand::field member : object) {
      const std::string_view name = name_of(member);
      const EventField field = event_field_named(name);
      if ((seen & field) != 0) refuse_repeated_key(name);
      seen |= field;
      ondemand::value& value = member.value();
      switch (field) {
        case process_field:
          event.process = intern(value, &batch_.values);
          break;
        case type_field:
          event.type = read_type(value);
          break;
        case f_field:
          event.operation = intern(value, &batch_.values);
          break;
        case value_field:
          read_value(value, event);
          break;
        case key_field:
          event.key = intern(value, &batch_.values);
          break;
        case other_field:
          intern(value, nullptr);
      }
    }
    if (const char* missing = missing_event_field(seen)) throw BadJson(missing);
    event.line = static_cast<std::uint32_t>(piece.lines.breaks_before(start));
    batch_.events.push_back(event);
  }

  EventType read_type(ondemand::value& value) const {
    if (first_byte(value) != '"') throw BadJson(unknown_event_type(json_token(value)));
    const std::string_view name = text_of(value);
    if (const std::optional<EventType> type = event_type_named(name)) return *type;
    throw BadJson(unknown_event_type(name));
  }

  void read_value(ondemand::value& value, Event& event) {
    if (first_byte(value) != '[') {
      event.value = intern(value, &batch_.values);
      return;
    }
    value_items_.clear();
    for (ondemand::value item : value.get_array()) {
      value_items_.push_back(intern(item, &batch_.values, 2));
    }
    event.set_array(batch_.values, value_items_);
  }

  EventCommit commit_;
  EventBatch batch_;
  std::vector<ValueId> value_items_;
};

}  // namespace

std::unique_ptr<PieceParser> make_json_event_parser(bool in_array, EventCommit commit) {
  return std::make_unique<JsonEventParser>(in_array, std::move(commit));
}

}  // namespace plumbline
