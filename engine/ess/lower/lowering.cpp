// Looks names and keys up for the lowering, and suggests the nearest one when that fails.

#include "lower/lowering.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// Keys that affect no step, wherever they stand.
constexpr std::array<std::string_view, 5> remarks = {"summary", "naming", "refs", "wire",
                                                     "display"};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool NameOrder::operator()(std::string_view a, std::string_view b) const {
  const auto rank = [](char c) { return c == '.' ? -1 : static_cast<unsigned char>(c); };
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                      [&](char x, char y) { return rank(x) < rank(y); });
}

std::string suggest(std::string_view written, const std::vector<std::string>& choices) {
  constexpr std::size_t longest_compared = 200;
  constexpr std::size_t most_listed = 12;
  const std::string* nearest = nullptr;
  std::size_t least = std::min<std::size_t>(3, written.size());
  for (const std::string& choice : choices) {
    const std::size_t distance = choice.ends_with("." + std::string(written))
                                     ? 0
                                     : edit_distance(written.substr(0, longest_compared),
                                                     choice.substr(0, longest_compared));
    if (distance >= least) continue;
    least = distance;
    nearest = &choice;
  }
  if (nearest != nullptr) return "; did you mean " + excerpt(*nearest) + "?";
  std::string list;
  for (std::size_t i = 0; i < std::min(choices.size(), most_listed); ++i) {
    list += (i == 0 ? "; expected one of " : ", ") + excerpt(choices[i]);
  }
  return choices.size() > most_listed ? list + ", ..." : list;
}

void Lowering::note_later(const std::string& construct) {
  unconfirmed.insert(construct);
  if (current == nullptr) return;
  current->later.push(Value::object({{"construct", construct}, {"format", format}}));
}

void Lowering::allow_keys(const YamlNode& node, Words keys) {
  for (const YamlNode& member : node.members()) {
    if (is_among(member.key, keys)) continue;
    if (is_among(member.key, remarks)) {
      unconfirmed.insert(member.key);
    } else if (format > covered_format) {
      note_later(member.key);
    } else {
      member.refuse("unknown key" + suggest(member.key, {keys.begin(), keys.end()}));
    }
  }
}

void Lowering::unconfirm_keys(const YamlNode& node, Words keys) {
  for (const std::string_view key : keys) {
    if (node.find(key) != nullptr) unconfirmed.emplace(key);
  }
}

const std::string& one_of(const YamlNode& node, const std::vector<std::string>& words) {
  if (!is_among(node.text(), words)) {
    node.refuse(excerpt(node.text()) + " is unknown here" + suggest(node.text(), words));
  }
  return node.text();
}

const Declaration& resolve(const Declarations& among, const YamlNode& place, std::string_view name,
                           std::string_view kind) {
  if (const auto found = among.find(name); found != among.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& declared : among) names.push_back(declared.first);
  place.refuse("no " + std::string(kind) + " " + excerpt(name) + " is declared" +
               suggest(name, names));
}

const Value& resolve(const Declarations& among, const YamlNode& name, std::string_view kind) {
  return resolve(among, name, name.text(), kind).ir;
}

const Value* find_named(const Value& list, std::string_view name) {
  for (const Value& member : list.items()) {
    if (member["name"].text() == name) return &member;
  }
  return nullptr;
}

std::vector<std::string> names_in(const Value& list) {
  std::vector<std::string> names;
  for (const Value& member : list.items()) {
    names.push_back((member.is(Value::Type::object) ? member["name"] : member).text());
  }
  return names;
}

const Value& named(const Value& list, const YamlNode& place, std::string_view name,
                   std::string_view kind) {
  if (const Value* member = find_named(list, name)) return *member;
  place.refuse("there is no " + std::string(kind) + " " + excerpt(name) +
               suggest(name, names_in(list)));
}

void push_named(Value& list, Value member, const YamlNode& place) {
  const std::string& name = member["name"].text();
  if (find_named(list, name) != nullptr) place.refuse(excerpt(name) + " is declared twice");
  list.push(std::move(member));
}

void put_some(Value& object, std::string_view key, const Value& value) {
  const bool collection = value.is(Value::Type::array) || value.is(Value::Type::object);
  if (value.is_null() || value == false) return;
  if (collection && value.items().empty() && value.members().empty()) return;
  object.put(key, value);
}

Value sorted_names(std::span<const YamlNode> names) {
  std::set<std::string, NameOrder> sorted;
  for (const YamlNode& name : names) sorted.insert(name.text());
  return Value::array({sorted.begin(), sorted.end()});
}

Value as_ess_literal(const Value& written) {
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  if (written.is(Value::Type::integer) && written.integer() > -exact && written.integer() < exact) {
    return Value::number(to_json(written) + ".0");
  }
  if (written.is(Value::Type::array)) {
    Value list = Value::array();
    for (const Value& item : written.items()) list.push(as_ess_literal(item));
    return list;
  }
  if (!written.is(Value::Type::object)) return written;
  Value object = Value::object();
  for (const auto& [name, value] : written.members()) object.put(name, as_ess_literal(value));
  return sorted_by_key(object);
}

std::string scalar_text(const YamlNode& scalar) {
  const Value::Type type = scalar.value.type();
  return type > Value::Type::null && type < Value::Type::string ? to_json(scalar.value)
                                                                : scalar.text();
}

Value lower_naming(Lowering& lowering, const YamlNode& owner, bool with_summary) {
  const YamlNode* nested = owner.find("naming");
  if (nested != nullptr) {
    lowering.allow_keys(*nested, {"wire", "display", "summary", "code", "presence"});
  }
  Value naming = Value::object();
  for (const std::string_view key : {"wire", "display", "summary", "code", "presence"}) {
    if (with_summary || key != "summary") put_some(naming, key, owner.text_at(key));
    if (nested != nullptr) put_some(naming, key, nested->text_at(key));
  }
  if (naming.find("code") != nullptr) lowering.unconfirmed.insert("code");
  if (naming.find("presence") != nullptr) lowering.unconfirmed.insert("presence");
  return naming;
}

}  // namespace plumbline::ess
