#include <algorithm>

#include <xxhash.h>

#include <plumbline/value.hpp>

#include "numbers/decimal.hpp"

namespace plumbline {

struct Value::Body {
  std::string text;
  std::vector<Value> items;
  std::vector<Member> members;
};

namespace {

std::uint64_t hash_of_text(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t hash_of_word(std::uint64_t word, std::uint64_t seed) {
  return XXH3_64bits_withSeed(&word, sizeof word, seed);
}

/// A set has an entry for each item, and a map or an object for each key with its value.
std::size_t entry_count(const Value& value) {
  if (value.is(Value::Type::object)) return value.members().size();
  return value.items().size() / (value.is(Value::Type::map) ? 2 : 1);
}

std::uint64_t entry_hash(const Value& value, std::size_t i) {
  if (value.is(Value::Type::set)) return value.items()[i].hash();
  if (value.is(Value::Type::map)) {
    return hash_of_word(value.items()[2 * i].hash(), value.items()[2 * i + 1].hash());
  }
  return hash_of_text(value.members()[i].name, value.members()[i].value.hash());
}

bool equal_entries(const Value& a, std::size_t i, const Value& b, std::size_t j) {
  if (a.is(Value::Type::set)) return a.items()[i] == b.items()[j];
  if (a.is(Value::Type::map)) {
    return a.items()[2 * i] == b.items()[2 * j] && a.items()[2 * i + 1] == b.items()[2 * j + 1];
  }
  return a.members()[i].name == b.members()[j].name && a.members()[i].value == b.members()[j].value;
}

/// The entries of a value, sorted by hash, so that large collections compare in n log n.
class EntryIndex {
 public:
  EntryIndex(const Value& value, std::size_t from) : value_(value) {
    for (std::size_t i = from; i < entry_count(value); ++i) {
      hashes_.emplace_back(entry_hash(value, i), i);
    }
    std::sort(hashes_.begin(), hashes_.end());
  }

  /// The position of the first entry that equals entry `i` of `other`, or the count of entries.
  [[nodiscard]] std::size_t find(const Value& other, std::size_t i) const {
    const std::pair<std::uint64_t, std::size_t> least{entry_hash(other, i), 0};
    for (auto at = std::lower_bound(hashes_.begin(), hashes_.end(), least);
         at != hashes_.end() && at->first == least.first; ++at) {
      if (equal_entries(value_, at->second, other, i)) return at->second;
    }
    return entry_count(value_);
  }

 private:
  const Value& value_;
  std::vector<std::pair<std::uint64_t, std::size_t>> hashes_;
};

bool equal_in_any_order(const Value& a, const Value& b) {
  const std::size_t count = entry_count(a);
  if (count != entry_count(b)) return false;
  std::size_t i = 0;
  while (i < count && equal_entries(a, i, b, i)) ++i;
  if (i == count) return true;
  const EntryIndex index(b, i);
  while (i < count && index.find(a, i) < count) ++i;
  return i == count;
}

}  // namespace

Value::Value(std::string text) : type_(Type::string) { own_body().text = std::move(text); }
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}

Value Value::number(std::string spelling) {
  if (const auto whole = whole_number<std::int64_t>(spelling); whole && spelling != "-0")
    return *whole;
  Value result(std::move(spelling));
  result.type_ = Type::number;
  return result;
}

Value Value::keyword(std::string name) {
  Value result(std::move(name));
  result.type_ = Type::keyword;
  return result;
}

Value Value::symbol(std::string spelling) {
  Value result(std::move(spelling));
  result.type_ = Type::symbol;
  return result;
}

Value Value::array(std::vector<Value> items) {
  Value result;
  result.type_ = Type::array;
  if (!items.empty()) result.own_body().items = std::move(items);
  return result;
}

Value Value::set(std::vector<Value> items) {
  Value all = array(std::move(items));
  all.type_ = Type::set;
  const EntryIndex index(all, 0);
  Value distinct;
  distinct.type_ = Type::set;
  for (std::size_t i = 0; i < all.items().size(); ++i) {
    if (index.find(all, i) == i) distinct.own_body().items.push_back(all.items()[i]);
  }
  return distinct;
}

Value Value::map(std::vector<Value> keys_and_values) {
  Value result = array(std::move(keys_and_values));
  result.type_ = Type::map;
  return result;
}

Value Value::object() { return object({}); }

Value Value::object(std::vector<Member> members) {
  Value result;
  result.type_ = Type::object;
  if (!members.empty()) result.own_body().members = std::move(members);
  return result;
}

const std::string& Value::text() const {
  static const std::string nothing;
  return body_ ? body_->text : nothing;
}

std::span<const Value> Value::items() const {
  return body_ ? std::span<const Value>(body_->items) : std::span<const Value>();
}

std::span<const Member> Value::members() const {
  return body_ ? std::span<const Member>(body_->members) : std::span<const Member>();
}

const Value* Value::find(std::string_view name) const {
  for (const Member& member : members()) {
    if (member.name == name) return &member.value;
  }
  return nullptr;
}

const Value& Value::operator[](std::string_view name) const {
  static const Value null;
  const Value* found = find(name);
  return found != nullptr ? *found : null;
}

void Value::push(Value item) {
  if (is_null()) type_ = Type::array;
  own_body().items.push_back(std::move(item));
}

void Value::put(std::string_view name, Value value) {
  if (is_null()) type_ = Type::object;
  std::vector<Member>& members = own_body().members;
  for (Member& member : members) {
    if (member.name == name) {
      member.value = std::move(value);
      return;
    }
  }
  members.push_back({std::string(name), std::move(value)});
}

void Value::erase(std::string_view name) {
  const Value* found = find(name);
  if (found == nullptr) return;
  std::vector<Member>& members = own_body().members;
  members.erase(std::find_if(members.begin(), members.end(),
                             [&](const Member& member) { return member.name == name; }));
}

Value::Body& Value::own_body() {
  if (!body_) {
    body_ = std::make_shared<Body>();
  } else if (body_.use_count() > 1) {
    body_ = std::make_shared<Body>(*body_);
  }
  return *body_;
}

std::uint64_t Value::hash() const {
  auto hash = static_cast<std::uint64_t>(type_);
  if (type_ <= Type::integer) return hash_of_word(static_cast<std::uint64_t>(integer_), hash);
  if (type_ <= Type::symbol) return hash_of_text(text(), hash);
  if (type_ == Type::array) {
    for (const Value& item : items()) hash = hash_of_word(item.hash(), hash);
    return hash;
  }
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < entry_count(*this); ++i) sum += entry_hash(*this, i);
  return hash_of_word(sum, hash);
}

bool operator==(const Value& a, const Value& b) {
  using Type = Value::Type;
  if (a.type_ != b.type_) return false;
  if (a.type_ <= Type::integer) return a.integer_ == b.integer_;
  if (a.body_ == b.body_) return true;
  if (a.type_ <= Type::symbol) return a.text() == b.text();
  if (a.type_ != Type::array) return equal_in_any_order(a, b);
  return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end());
}

}  // namespace plumbline
