#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <plumbline/detail/hash_index.hpp>
#include <plumbline/detail/value_pool.hpp>
#include <plumbline/refusal.hpp>

#include "numbers/decimal.hpp"

namespace plumbline {

/// Every value is a type and some bytes: its text, the ids of its items, or its integer.
struct ValuePool::Store {
  using Type = Value::Type;
  struct Held {
    std::size_t start : 56;  ///< in `words`
    Type type : 8;
    std::uint32_t bytes;
    std::uint32_t hash;  ///< the same in every pool
  };
  static constexpr ValueId first_held = true_id + 1;

  Column<Held> held{{0, Type::null, 0, absent},
                    {0, Type::null, 0, null_id},
                    {0, Type::boolean, 0, false_id},
                    {0, Type::boolean, 0, true_id}};
  Column<ValueId> words;
  HashIndex index;

  static std::string_view bytes_of(std::span<const ValueId> items) {
    return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
  }
  [[nodiscard]] std::uint32_t hash_of(Type type, std::string_view content) const {
    const std::uint64_t hash =
        type < Type::array ? XXH3_64bits(content.data(), content.size())
                           : hash_of_items(type, {reinterpret_cast<const ValueId*>(content.data()),
                                                  content.size() / sizeof(ValueId)});
    return static_cast<std::uint32_t>(hash) + static_cast<std::uint32_t>(type);
  }
  [[nodiscard]] std::uint64_t hash_of_items(Type type, std::span<const ValueId> items) const;

  [[nodiscard]] std::string_view bytes(ValueId id) const {
    return {reinterpret_cast<const char*>(words.data() + held[id].start), held[id].bytes};
  }

  [[nodiscard]] auto equal_to(Type type, std::string_view content) const {
    return [=, this](ValueId id) { return held[id].type == type && bytes(id) == content; };
  }

  [[nodiscard]] ValueId find(Type type, std::string_view content) const {
    const ValueId id = index.find(hash_of(type, content), equal_to(type, content));
    return id == HashIndex::none ? absent : id;
  }

  ValueId intern(Type type, std::string_view content, std::uint32_t hash) {
    return index.find_or_add(hash, static_cast<ValueId>(held.size()), equal_to(type, content),
                             [&] { add(type, content, hash); });
  }
  ValueId intern(Type type, std::string_view content) {
    return intern(type, content, hash_of(type, content));
  }

  [[gnu::noinline]] void add(Type type, std::string_view content, std::uint32_t hash);
  void prefetch(std::span<const Held> others) const;
  [[nodiscard]] std::vector<ValueId> canonical(Type type, std::span<const ValueId> items) const;
};

/// It rests on the hashes of the items and not on their ids, nor on the order that those give a set
/// or a map. So absorb(), which runs on one thread, hashes nothing.
std::uint64_t ValuePool::Store::hash_of_items(Type type, std::span<const ValueId> items) const {
  const auto mixed = [](std::uint64_t word) {
    const auto product = static_cast<__uint128_t>(word) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  const auto of_item = [&](ValueId item) -> std::uint64_t {
    return item < small_integers ? held[item].hash : item;
  };
  std::uint64_t sum = items.size();
  const std::size_t width = type == Type::map || type == Type::object ? 2 : 1;
  for (std::size_t at = 0; at + width <= items.size(); at += width) {
    const std::uint64_t place = type == Type::array ? at : of_item(items[at]);
    sum += mixed(mixed(place << 32 | of_item(items[at + width - 1])));
  }
  return mixed(sum);
}

void ValuePool::Store::add(Type type, std::string_view content, std::uint32_t hash) {
  if (held.size() >= small_integers - 1 || content.size() > UINT32_MAX) {
    throw Refusal("history.too-large", "a history may hold 2^31 distinct values, of 4 GiB each");
  }
  const std::size_t start = words.size();
  const std::size_t end = start + (content.size() + sizeof(ValueId) - 1) / sizeof(ValueId);
  // Room that is never touched costs nothing, and each move costs the page faults of all.
  const std::size_t growth = end + held.size() < (std::size_t{1} << 22) ? 4 : 2;
  if (held.size() == held.capacity()) held.reserve(growth * held.size());
  Column<ValueId> outgrown;  // `content` may point into it
  if (end > words.capacity()) {
    outgrown.swap(words);
    words.reserve(growth * end + 64);
    words.resize(start);
    std::copy(outgrown.begin(), outgrown.end(), words.begin());
  }
  words.resize(end);
  if (end > start) words.back() = 0;
  content.copy(reinterpret_cast<char*>(words.data() + start), content.size());
  held.push_back({start, type, static_cast<std::uint32_t>(content.size()), hash});
}

/// A look-up in a large pool misses the cache three times in a row. Taking each of those steps for
/// many values before the next lets the misses overlap. GCC would drop a call to a function that
/// only prefetches, so it is inlined.
[[gnu::always_inline]] inline void ValuePool::Store::prefetch(std::span<const Held> others) const {
  constexpr std::size_t cached_bytes = 64 << 10;
  if (index.bytes() <= cached_bytes) return;
  const auto likely_held = [&](std::uint32_t hash) -> const Held& {
    const ValueId id = index.likely(hash);
    return held[id == HashIndex::none ? absent : id];
  };
  for (const Held& other : others) index.prefetch(other.hash);
  for (const Held& other : others) __builtin_prefetch(&likely_held(other.hash));
  for (const Held& other : others) {
    const Held& value = likely_held(other.hash);
    __builtin_prefetch(words.data() + value.start);
    __builtin_prefetch(words.data() + value.start + value.bytes / sizeof(ValueId));
  }
}

std::vector<ValueId> ValuePool::Store::canonical(Type type, std::span<const ValueId> items) const {
  std::vector<ValueId> sorted(items.begin(), items.end());
  if (type == Type::set) {
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  } else if (type != Type::array) {
    using Pair = std::pair<ValueId, ValueId>;
    std::vector<Pair> pairs(items.size() / 2);
    for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {items[2 * i], items[2 * i + 1]};
    std::sort(pairs.begin(), pairs.end(), [&](const Pair& a, const Pair& b) {
      return type == Type::object ? bytes(a.first) < bytes(b.first) : a < b;
    });
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      sorted[2 * i] = pairs[i].first;
      sorted[2 * i + 1] = pairs[i].second;
    }
  }
  return sorted;
}

namespace {

std::string_view bytes_of_integer(const std::int64_t& whole) {
  return {reinterpret_cast<const char*>(&whole), sizeof whole};
}

/// The id of a value, from the bottom up. `id_of(type, bytes)` gives `absent` for what it lacks,
/// and `canonical(type, items)` orders the items of a collection.
template <class IdOf, class Canonical>
ValueId resolve_value(const Value& value, const IdOf& id_of, const Canonical& canonical) {
  using Type = Value::Type;
  if (value.is_null()) return null_id;
  if (value.is(Type::boolean)) return value.boolean() ? true_id : false_id;
  if (value.is(Type::integer)) {
    const std::int64_t whole = value.integer();
    if (whole >= 0 && whole < small_integers) return small_integers + static_cast<ValueId>(whole);
    return id_of(Type::integer, bytes_of_integer(whole));
  }
  if (value.is(Type::number) && is_decimal(value.text())) {
    return id_of(Type::number, usual_decimal(value.text()));
  }
  if (value.is(Type::number) && value.text() == "-0") return small_integers;
  if (value.type() < Type::array) return id_of(value.type(), value.text());

  std::vector<ValueId> items;
  items.reserve(value.items().size() + 2 * value.members().size());
  for (const Value& item : value.items()) items.push_back(resolve_value(item, id_of, canonical));
  for (const Member& member : value.members()) {
    items.push_back(id_of(Type::string, member.name));
    items.push_back(resolve_value(member.value, id_of, canonical));
  }
  if (std::find(items.begin(), items.end(), absent) != items.end()) return absent;
  if (!value.is(Type::array)) items = canonical(value.type(), items);
  return id_of(value.type(),
               {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(ValueId)});
}

/// Sorts the entries of a set or a map, each `width` items long: integers first, then by their
/// text.
std::vector<Value> in_order_of_content(const std::vector<Value>& items, std::size_t width) {
  std::vector<std::tuple<std::string, std::int64_t, std::size_t>> order;
  for (std::size_t at = 0; at < items.size(); at += width) {
    const bool whole = items[at].is(Value::Type::integer);
    order.emplace_back(whole ? "" : to_edn(items[at]), whole ? items[at].integer() : 0, at);
  }
  std::sort(order.begin(), order.end());
  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const auto& [text, whole, at] : order) {
    sorted.insert(sorted.end(), &items[at], &items[at] + width);
  }
  return sorted;
}

}  // namespace

ValuePool::ValuePool() : store_(std::make_unique<Store>()) {}
ValuePool::ValuePool(const ValuePool& other) : store_(std::make_unique<Store>(*other.store_)) {}
ValuePool::ValuePool(ValuePool&& other) noexcept = default;
ValuePool& ValuePool::operator=(ValuePool&& other) noexcept = default;
ValuePool::~ValuePool() = default;

ValuePool& ValuePool::operator=(const ValuePool& other) {
  if (this != &other) store_ = std::make_unique<Store>(*other.store_);
  return *this;
}

ValueId ValuePool::intern(const Value& value) {
  return resolve_value(
      value, [&](Value::Type type, std::string_view bytes) { return store_->intern(type, bytes); },
      [&](Value::Type type, const auto& items) { return store_->canonical(type, items); });
}

std::optional<ValueId> ValuePool::find(const Value& value) const {
  const ValueId id = resolve_value(
      value, [&](Value::Type type, std::string_view bytes) { return store_->find(type, bytes); },
      [&](Value::Type type, const auto& items) { return store_->canonical(type, items); });
  return id == absent ? std::nullopt : std::optional(id);
}

ValueId ValuePool::intern_large(std::int64_t whole) {
  return store_->intern(Value::Type::integer, bytes_of_integer(whole));
}

[[gnu::flatten]] ValueId ValuePool::intern_text(Value::Type type, std::string_view text) {
  return store_->intern(type, text);
}

ValueId ValuePool::intern_items(Value::Type type, std::span<const ValueId> items) {
  if (type == Value::Type::array) return store_->intern(type, Store::bytes_of(items));
  return store_->intern(type, Store::bytes_of(store_->canonical(type, items)));
}

// The items of a collection have lower ids than it has, and so are here before it.
std::vector<ValueId> ValuePool::absorb(const ValuePool& other) {
  constexpr std::size_t prefetched = 128;
  const Store& theirs = *other.store_;
  std::vector<ValueId> ours(other.size());
  std::iota(ours.begin(), ours.begin() + Store::first_held, absent);
  std::vector<ValueId> items;
  for (ValueId id = Store::first_held; id < ours.size(); ++id) {
    if ((id - Store::first_held) % prefetched == 0)
      store_->prefetch(std::span(theirs.held).subspan(id, std::min(prefetched, ours.size() - id)));
    const Value::Type type = theirs.held[id].type;
    std::string_view content = theirs.bytes(id);
    if (type >= Value::Type::array) {
      items.clear();
      for (const ValueId item : other.items(id))
        items.push_back(item < small_integers ? ours[item] : item);
      if (type == Value::Type::set || type == Value::Type::map)
        items = store_->canonical(type, items);
      content = Store::bytes_of(items);
    }
    ours[id] = store_->intern(type, content, theirs.held[id].hash);
  }
  return ours;
}

void ValuePool::clear() {
  store_->held.resize(Store::first_held);
  store_->words.clear();
  store_->index.clear();
}

Value::Type ValuePool::type(ValueId id) const {
  return id >= small_integers ? Value::Type::integer : store_->held[id].type;
}

std::int64_t ValuePool::integer(ValueId id) const {
  if (id >= small_integers) return id - small_integers;
  std::int64_t whole = 0;
  if (type(id) == Value::Type::integer) std::memcpy(&whole, store_->bytes(id).data(), sizeof whole);
  return whole;
}

std::string_view ValuePool::text(ValueId id) const {
  const Value::Type held = type(id);
  if (held < Value::Type::number || held > Value::Type::symbol) return {};
  return store_->bytes(id);
}

std::span<const ValueId> ValuePool::items(ValueId id) const {
  if (type(id) < Value::Type::array) return {};
  const Store::Held& held = store_->held[id];
  return {store_->words.data() + held.start, held.bytes / sizeof(ValueId)};
}

Value ValuePool::value(ValueId id) const {
  using Type = Value::Type;
  const auto values = [&] {
    std::vector<Value> all;
    all.reserve(items(id).size());
    for (const ValueId item : items(id)) all.push_back(value(item));
    return all;
  };
  switch (type(id)) {
    case Type::null:
      return {};
    case Type::boolean:
      return id == true_id;
    case Type::integer:
      return integer(id);
    case Type::number:
      return Value::number(std::string(text(id)));
    case Type::string:
      return text(id);
    case Type::keyword:
      return Value::keyword(std::string(text(id)));
    case Type::symbol:
      return Value::symbol(std::string(text(id)));
    case Type::array:
      return Value::array(values());
    case Type::set:
      return Value::set(in_order_of_content(values(), 1));
    case Type::map:
      return Value::map(in_order_of_content(values(), 2));
    case Type::object:
      break;
  }
  std::vector<Member> members;
  const std::span<const ValueId> pairs = items(id);
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    members.push_back({std::string(text(pairs[i])), value(pairs[i + 1])});
  }
  return Value::object(std::move(members));
}

std::size_t ValuePool::size() const { return store_->held.size(); }

std::size_t ValuePool::bytes() const {
  return std::span(store_->held).size_bytes() + std::span(store_->words).size_bytes() +
         store_->index.bytes();
}

}  // namespace plumbline
