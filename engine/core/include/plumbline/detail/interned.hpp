#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <plumbline/detail/hash_index.hpp>
#include <plumbline/detail/shapes.hpp>

namespace plumbline::typed {

template <class T>
concept PlainRun = Sequence<T> && Plain<typename T::value_type> &&
                   !HashesItself<typename T::value_type> && requires(const T& run) { run.data(); };

/// Values that are the same() hash alike.
template <class T>
std::uint64_t hash_of(const T& value, std::uint64_t seed) {
  if constexpr (HashesItself<T>) {
    return hash_of(static_cast<std::size_t>(value.hash()), seed);
  } else if constexpr (Plain<T>) {
    return hash_bytes(&value, sizeof value, seed);
  } else if constexpr (PlainRun<T>) {
    return hash_bytes(value.data(), value.size() * sizeof(typename T::value_type), seed);
  } else if constexpr (Sequence<T>) {
    for (const auto& element : value) seed = hash_of<typename T::value_type>(element, seed);
    return seed + 1;
  } else if constexpr (Unordered<T>) {
    std::uint64_t sum = 0;
    for (const auto& element : value) sum += hash_of(element, 0);
    return hash_of(sum, seed);
  } else if constexpr (Adaptor<T>) {
    return hash_of(underlying(value), seed);
  } else if constexpr (InstanceOf<T, std::optional>) {
    return value ? hash_of(*value, seed) : seed + 1;
  } else if constexpr (InstanceOf<T, std::variant>) {
    return std::visit([&](const auto& held) { return hash_of(held, seed + value.index()); }, value);
  } else if constexpr (HasStdHash<T>) {
    return hash_of(std::hash<T>{}(value), seed);
  } else {
    with_parts(value, [&](const auto&... parts) { ((seed = hash_of(parts, seed)), ...); });
    return seed;
  }
}

/// Full equality, part by part. It asks for operator== only of a type that has its own hash.
template <class T>
bool same(const T& a, const T& b) {
  if constexpr (HashesItself<T>) {  // NOLINT(bugprone-branch-clone): the order is that of hash_of()
    return a == b;
  } else if constexpr (Plain<T>) {
    return std::memcmp(&a, &b, sizeof a) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
  } else if constexpr (PlainRun<T>) {
    const std::size_t bytes = a.size() * sizeof(typename T::value_type);
    return a.size() == b.size() && (bytes == 0 || std::memcmp(a.data(), b.data(), bytes) == 0);
  } else if constexpr (Sequence<T>) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), same<typename T::value_type>);
  } else if constexpr (Unordered<T>) {
    if (a.size() != b.size()) return false;
    for (auto group = a.begin(); group != a.end();) {
      const typename T::key_type* key = nullptr;
      if constexpr (requires { typename T::mapped_type; }) {
        key = &group->first;
      } else {
        key = &*group;
      }
      const auto [begin, end] = a.equal_range(*key);
      const auto [other, other_end] = b.equal_range(*key);
      if (!std::is_permutation(begin, end, other, other_end, same<typename T::value_type>)) {
        return false;
      }
      group = end;
    }
    return true;
  } else if constexpr (Adaptor<T>) {
    return same(underlying(a), underlying(b));
  } else if constexpr (InstanceOf<T, std::optional>) {
    return a && b ? same(*a, *b) : !a && !b;
  } else if constexpr (InstanceOf<T, std::variant>) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return a.index() == b.index() &&
             ((a.index() == index && same(std::get<index>(a), std::get<index>(b))) || ...);
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (HasStdHash<T>) {
    return a == b;
  } else {
    return with_parts(a, [&](const auto&... ours) {
      return with_parts(b, [&](const auto&... theirs) { return (same(ours, theirs) && ...); });
    });
  }
}

/// About how much memory a value owns outside itself.
template <class T>
std::size_t heap_bytes(const T& value) {
  constexpr std::size_t per_block = 16;
  constexpr std::size_t per_node = 48;
  if constexpr (requires { std::size_t{value.heap_bytes()}; }) {
    return value.heap_bytes();
  } else if constexpr (std::is_trivially_destructible_v<T>) {
    return 0;
  } else if constexpr (Sequence<T> || Unordered<T>) {
    using Element = typename T::value_type;
    std::size_t bytes = 0;
    if constexpr (requires { value.capacity(); }) {
      bytes = value.capacity() * sizeof(Element) + per_block;
    } else if constexpr (InstanceOf<T, std::deque>) {
      constexpr std::size_t first_blocks = 608;
      bytes = value.size() * sizeof(Element) + first_blocks;
    } else if constexpr (!is_std_array<T>) {
      bytes = std::distance(value.begin(), value.end()) * (sizeof(Element) + per_node);
    }
    if constexpr (!std::is_trivially_destructible_v<Element>) {
      for (const auto& element : value) bytes += heap_bytes(element);
    }
    return bytes;
  } else if constexpr (Adaptor<T>) {
    return heap_bytes(underlying(value));
  } else if constexpr (InstanceOf<T, std::optional>) {
    return value ? heap_bytes(*value) : 0;
  } else if constexpr (InstanceOf<T, std::variant>) {
    return std::visit([](const auto& held) { return heap_bytes(held); }, value);
  } else if constexpr (Product<T> && !HashesItself<T> && !HasStdHash<T>) {
    return with_parts(value, [](const auto&... parts) { return (heap_bytes(parts) + ... + 0); });
  } else {
    return per_node;
  }
}

/// Numbers values from 0. Equal values share a number if the type is hashable.
template <class T>
class Interned {
 public:
  /// References to the values stay valid until the next call.
  std::uint32_t intern(T&& value) {
    const auto add = [&] {
      owned_bytes_ += heap_bytes(value);
      items_.push_back(Item{std::move(value)});
    };
    if constexpr (is_hashable<T>()) {
      const auto matches = [&](std::uint32_t held) { return same((*this)[held], value); };
      return index_.find_or_add(hash_of(value, 0), size(), matches, add);
    } else {
      add();
      return size() - 1;
    }
  }

  const T& operator[](std::uint32_t number) const { return items_[number].value; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(items_.size()); }
  [[nodiscard]] std::size_t bytes() const {
    return items_.capacity() * sizeof(Item) + owned_bytes_ + index_.bytes();
  }

 private:
  /// Keeps std::vector<bool> away.
  struct Item {
    T value;
  };

  std::vector<Item> items_;
  HashIndex index_;
  std::size_t owned_bytes_ = 0;
};

}  // namespace plumbline::typed
