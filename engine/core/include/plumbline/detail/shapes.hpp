#pragma once

// Sorts a user's type by how it is built, so that it can be hashed, compared, measured and shown
// without code of its own. Standard templates are matched exactly: a class that only looks like a
// container may hold more than its elements.

#include <array>
#include <concepts>
#include <cstddef>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <stack>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

namespace plumbline::typed {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T, template <class...> class... Templates>
concept InstanceOf = (is_instance<T, Templates> || ...);

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t size>
inline constexpr bool is_std_array<std::array<T, size>> = true;

template <class T>
concept Text = InstanceOf<T, std::basic_string, std::basic_string_view>;

/// Equal containers of this shape hold equal elements in the same order.
template <class T>
concept Sequence = Text<T> || is_std_array<T> ||
                   InstanceOf<T, std::vector, std::deque, std::list, std::forward_list, std::set,
                              std::multiset, std::map, std::multimap>;

template <class T>
concept Unordered = InstanceOf<T, std::unordered_set, std::unordered_multiset, std::unordered_map,
                               std::unordered_multimap>;

template <class T>
concept Adaptor = InstanceOf<T, std::queue, std::stack, std::priority_queue>;

template <Adaptor T>
const auto& underlying(const T& adaptor) {
  struct Opened : T {
    static const auto& of(const T& closed) { return closed.*&Opened::c; }
  };
  return Opened::of(adaptor);
}

/// Its bytes are its value.
template <class T>
concept Plain = (std::has_unique_object_representations_v<T> && !Text<T>) ||
                std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept HashesItself = std::equality_comparable<T> && requires(const T& value) {
  { value.hash() } -> std::convertible_to<std::size_t>;
};

template <class T>
concept HasStdHash = std::equality_comparable<T> && requires(const T& value) {
  { std::hash<T>{}(value) } -> std::convertible_to<std::size_t>;
};

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Derived>
struct AnyBase {
  template <class T>
    requires std::is_base_of_v<T, Derived> && (!std::same_as<T, Derived>)
  operator T() const;  // NOLINT(google-explicit-constructor)
};

inline constexpr std::size_t max_fields = 10;

/// The most initialisers, up to the length of the sequence, that an aggregate takes.
template <class T, std::size_t... indices>
constexpr std::size_t count_fields(std::index_sequence<indices...> /*tried*/) {
  if constexpr (sizeof...(indices) == 0 || requires { T{(void(indices), AnyField{})...}; }) {
    return sizeof...(indices);
  } else {
    return count_fields<T>(std::make_index_sequence<sizeof...(indices) - 1>{});
  }
}

template <class T>
inline constexpr std::size_t field_count =
    count_fields<T>(std::make_index_sequence<max_fields + 1>{});

/// Every base of an aggregate takes an initialiser, but a structured binding does not name it.
template <class T>
concept HasBase = requires { T{AnyBase<T>{}}; } && !requires { T{AnyBase<std::monostate>{}}; };

template <class T>
concept Struct =
    std::is_class_v<T> && std::is_aggregate_v<T> && !is_std_array<T> &&
    (std::is_empty_v<T> || (field_count<T> > 0 && field_count<T> <= max_fields && !HasBase<T>));

/// A fixed number of parts, each of its own type.
template <class T>
concept Product = InstanceOf<T, std::pair, std::tuple> || Struct<T>;

/// Calls `visit` once, with all the parts.
template <Product T, class Visit>
decltype(auto) with_parts(const T& whole, Visit visit) {
  if constexpr (InstanceOf<T, std::pair, std::tuple>) {
    return std::apply(visit, whole);
  } else if constexpr (std::is_empty_v<T>) {
    return visit();
  }
#define PLUMBLINE_FIELDS(count, ...)            \
  else if constexpr (field_count<T> == count) { \
    const auto& [__VA_ARGS__] = whole;          \
    return visit(__VA_ARGS__);                  \
  }
  PLUMBLINE_FIELDS(1, a)
  PLUMBLINE_FIELDS(2, a, b)
  PLUMBLINE_FIELDS(3, a, b, c)
  PLUMBLINE_FIELDS(4, a, b, c, d)
  PLUMBLINE_FIELDS(5, a, b, c, d, e)
  PLUMBLINE_FIELDS(6, a, b, c, d, e, f)
  PLUMBLINE_FIELDS(7, a, b, c, d, e, f, g)
  PLUMBLINE_FIELDS(8, a, b, c, d, e, f, g, h)
  PLUMBLINE_FIELDS(9, a, b, c, d, e, f, g, h, i)
  PLUMBLINE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
#undef PLUMBLINE_FIELDS
}

template <class... Types>
struct TypeList {};

struct ListTypes {
  template <class... Parts>
  TypeList<Parts...> operator()(const Parts&... /*parts*/) const {
    return {};
  }
};

template <class T>
constexpr bool is_hashable();

template <template <class...> class List, class... Types>
constexpr bool all_hashable(const List<Types...>* /*list*/) {
  return (is_hashable<std::remove_cv_t<Types>>() && ...);
}

/// Whether hash_of() and same() know the type.
template <class T>
constexpr bool is_hashable() {
  if constexpr (HashesItself<T> || Plain<T> || HasStdHash<T>) {
    return true;
  } else if constexpr (Sequence<T> || Unordered<T> || Adaptor<T> || InstanceOf<T, std::optional>) {
    return is_hashable<std::remove_cv_t<typename T::value_type>>();
  } else if constexpr (InstanceOf<T, std::variant>) {
    return all_hashable(static_cast<const T*>(nullptr));
  } else if constexpr (Product<T>) {
    using Parts = decltype(with_parts(std::declval<const T&>(), ListTypes{}));
    return all_hashable(static_cast<const Parts*>(nullptr));
  } else {
    return false;
  }
}

}  // namespace plumbline::typed
