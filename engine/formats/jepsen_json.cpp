#include "io/json_pieces.hpp"
#include "jepsen_events.hpp"

namespace plumbline {
namespace {

class JsonEventParser final : public JsonPieceParser {
 public:
  JsonEventParser(bool in_array, EventCommit commit)
      : JsonPieceParser(in_array, Numbers::by_value), commit_(std::move(commit)) {}

  void commit(const PieceStart& start) override { commit_(batch_, start); }

 private:
  void clear() override { batch_.clear(); }

  void drop_last() override { batch_.events.pop_back(); }
  void misshapen(const BadText& fault) override { throw fault; }

  [[gnu::flatten]] void read(Piece& piece) override {
    const char* start = json_.at();
    Event event;
    unsigned seen = 0;
    json_.members([&](std::string_view name) {
      const EventField field = event_field_named(name);
      if ((seen & field) != 0) refuse_repeated_key(start, name);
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
          read_value(event);
          break;
        case key_field:
          event.key = intern(batch_.values);
          break;
        case other_field:
          json_.skip(1);
      }
    });
    if (const char* missing = missing_event_field(seen)) throw BadText(start, missing);
    event.line = static_cast<std::uint32_t>(piece.lines.breaks_before(start));
    batch_.events.push_back(event);
  }

  EventType read_type() {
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
    value_items_.clear();
    json_.items([&] { value_items_.push_back(intern(batch_.values, 2)); });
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
