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
    std::uint32_t hash;  ///< is kept for absorb(), which runs on one thread
  };
  static constexpr ValueId first_held = true_id + 1;

  Column<Held> held{{0, Type::null}, {0, Type::null}, {0, Type::boolean}, {0, Type::boolean}};
  Column<ValueId> words;
  HashIndex index;

  static std::string_view bytes_of(std::span<const ValueId> items) {
    return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
  }
  static std::uint32_t hash_of(Type type, std::string_view bytes) {
    return static_cast<std::uint32_t>(XXH3_64bits(bytes.data(), bytes.size())) +
           static_cast<std::uint32_t>(type);
  }

  static std::string_view bytes_in(const Column<ValueId>& all, const Held& value) {
    return {reinterpret_cast<const char*>(all.data() + value.start), value.bytes};
  }
  [[nodiscard]] std::string_view bytes(ValueId id) const { return bytes_in(words, held[id]); }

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
  void prefetch(std::span<const std::uint32_t> hashes) const;
  [[nodiscard]] std::vector<ValueId> canonical(Type type, std::span<const ValueId> items) const;
};

void ValuePool::Store::add(Type type, std::string_view content, std::uint32_t hash) {
  if (held.size() >= small_integers - 1 || content.size() > UINT32_MAX) {
    throw Refusal("history.too-large", "a history may hold 2^31 distinct values, of 4 GiB each");
  }
  const std::size_t start = words.size();
  const std::size_t end = start + (content.size() + sizeof(ValueId) - 1) / sizeof(ValueId);
  Column<ValueId> outgrown;  // `content` may point into it
  if (end > words.capacity()) {
    outgrown.swap(words);
    words.reserve(2 * end + 64);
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
[[gnu::always_inline]] inline void ValuePool::Store::prefetch(
    std::span<const std::uint32_t> hashes) const {
  constexpr std::size_t cached_bytes = 64 << 10;
  if (index.bytes() <= cached_bytes) return;
  const auto likely_held = [&](std::uint32_t hash) -> const Held& {
    const ValueId id = index.likely(hash);
    return held[id == HashIndex::none ? absent : id];
  };
  for (const std::uint32_t hash : hashes) index.prefetch(hash);
  for (const std::uint32_t hash : hashes) __builtin_prefetch(&likely_held(hash));
  for (const std::uint32_t hash : hashes) {
    const Held& value = likely_held(hash);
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

/// Works in waves, so that each can be prefetched: first the scalars, then the collections of
/// those, and so on.
std::vector<ValueId> ValuePool::absorb(const ValuePool& other) {
  const Store& theirs = *other.store_;
  std::vector<ValueId> ours(other.size(), absent);
  std::iota(ours.begin(), ours.begin() + Store::first_held, absent);
  std::vector<ValueId> waiting(other.size() - Store::first_held);
  std::iota(waiting.begin(), waiting.end(), Store::first_held);
  Column<ValueId> words;  // theirs, with our ids in each collection whose wave has come

  const auto is_scalar = [&](ValueId id) { return theirs.held[id].type < Value::Type::array; };
  const auto bytes = [&](ValueId id) {
    return Store::bytes_in(is_scalar(id) ? theirs.words : words, theirs.held[id]);
  };
  const auto translate = [&](ValueId id) {
    const Store::Held& held = theirs.held[id];
    if (is_scalar(id)) return true;
    if (words.empty()) words = theirs.words;
    const std::span items(words.data() + held.start, held.bytes / sizeof(ValueId));
    const auto unknown = [&](ValueId item) {
      return item != absent && item < small_integers && ours[item] == absent;
    };
    if (std::any_of(items.begin(), items.end(), unknown)) return false;
    for (ValueId& item : items) item = item < small_integers ? ours[item] : item;
    if (held.type != Value::Type::array) {
      const std::vector<ValueId> sorted = store_->canonical(held.type, items);
      std::copy(sorted.begin(), sorted.end(), items.begin());
    }
    return true;
  };

  std::vector<ValueId> wave;
  std::vector<std::uint32_t> hashes;
  wave.reserve(waiting.size());
  hashes.reserve(waiting.size());
  while (!waiting.empty()) {
    wave.clear();
    hashes.clear();
    std::erase_if(waiting, [&](ValueId id) {
      if (!translate(id)) return false;
      wave.push_back(id);
      const Store::Held& held = theirs.held[id];
      hashes.push_back(is_scalar(id) ? held.hash : Store::hash_of(held.type, bytes(id)));
      return true;
    });
    store_->prefetch(hashes);
    for (std::size_t i = 0; i < wave.size(); ++i) {
      ours[wave[i]] = store_->intern(theirs.held[wave[i]].type, bytes(wave[i]), hashes[i]);
    }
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
