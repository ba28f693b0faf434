#include <algorithm>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>
#include <plumbline/value.hpp>

#include "value/json_reader.hpp"

namespace plumbline {
namespace {

void require_distinct_names(const std::vector<Member>& members, const char* start) {
  if (members.size() < 2) return;
  std::vector<std::string_view> names;
  names.reserve(members.size());
  for (const Member& member : members) names.emplace_back(member.name);
  std::sort(names.begin(), names.end());
  const auto repeated = std::adjacent_find(names.begin(), names.end());
  if (repeated != names.end()) refuse_repeated_key(start, *repeated);
}

[[noreturn]] void refuse_json_after(std::string_view before, const std::string& fault) {
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  throw Refusal("json.malformed", fmt::format("line {}, column {}: {}", line, column, fault));
}

}  // namespace

Value read_json_value(JsonReader& json, int depth) {
  const char* start = json.at();
  if (*start == '"') return json.string();
  if (*start == '[') {
    require_nesting(depth, start);
    std::vector<Value> items;
    json.items([&] { items.push_back(read_json_value(json, depth + 1)); });
    return Value::array(std::move(items));
  }
  if (*start == '{') {
    require_nesting(depth, start);
    std::vector<Member> members;
    json.members([&](std::string_view name) {
      members.push_back({std::string(name), read_json_value(json, depth + 1)});
    });
    require_distinct_names(members, start);
    return Value::object(std::move(members));
  }
  if (std::uint64_t whole = 0; json.take_whole(whole)) return whole;
  const std::string_view literal = json.literal();
  if (*start == 'n') return {};
  if (*start == 't' || *start == 'f') return *start == 't';
  return Value::number(std::string(literal));
}

Value parse_json(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const PaddedText padded(text);
  JsonReader json;
  try {
    json.reset(padded);
    if (!json.more()) throw BadText(json.at(), "there is no JSON value");
    Value value = read_json_value(json, 0);
    if (json.more()) throw BadText(json.at(), "text follows the end of the JSON value");
    return value;
  } catch (const BadText& fault) {
    refuse_json_after({padded.view().data(), fault.at()}, fault.what());
  } catch (const Unfinished&) {
    refuse_json_after(text, "the text ends before a whole JSON value does");
  }
}

}  // namespace plumbline
