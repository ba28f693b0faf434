#pragma once

#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <plumbline/detail/shapes.hpp>
#include <plumbline/value.hpp>

namespace plumbline {
namespace typed {

template <class T>
concept Streamable = (std::is_class_v<T> || std::is_enum_v<T>) &&
                     requires(std::ostream& out, const T& value) { operator<<(out, value); };

std::string streamed(const void* value, void (*print)(std::ostream&, const void*));
Value real_number(double number);
/// A string as it is, and anything else in EDN.
std::string words_of(const Value& value);

template <Streamable T>
std::string streamed(const T& value) {
  return streamed(&value, [](std::ostream& out, const void* erased) {
    operator<<(out, *static_cast<const T*>(erased));
  });
}

}  // namespace typed

/// An ordinary C++ value as data. An empty optional is null; containers, tuples and structs are
/// arrays, sets or maps; a variant is `[index, value]`. An enum or another class is the string that
/// its operator<< prints; without one, an enum is its number and a class is `"?"`.
template <class T>
Value as_value(const T& value) {
  using namespace typed;
  if constexpr (std::is_enum_v<T> && !Streamable<T>) {
    return static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return real_number(static_cast<double>(value));
  } else if constexpr (std::is_convertible_v<const T&, Value>) {
    return value;
  } else if constexpr (Sequence<T> || Unordered<T>) {
    constexpr bool is_map = InstanceOf<T, std::map, std::unordered_map>;
    std::vector<Value> items;
    for (const auto& element : value) {
      if constexpr (is_map) {
        items.push_back(as_value(element.first));
        items.push_back(as_value(element.second));
      } else {
        items.push_back(as_value<typename T::value_type>(element));
      }
    }
    if (is_map) return Value::map(std::move(items));
    if (InstanceOf<T, std::set, std::unordered_set>) return Value::set(std::move(items));
    return Value::array(std::move(items));
  } else if constexpr (Adaptor<T>) {
    return as_value(underlying(value));
  } else if constexpr (InstanceOf<T, std::optional>) {
    return value ? as_value(*value) : Value();
  } else if constexpr (InstanceOf<T, std::variant>) {
    const Value held = std::visit([](const auto& part) { return as_value(part); }, value);
    return Value::array({value.index(), held});
  } else if constexpr (Streamable<T>) {
    return streamed(value);
  } else if constexpr (Product<T> && !HashesItself<T> && !HasStdHash<T>) {
    return with_parts(value, [](const auto&... parts) {
      return Value::array(std::vector<Value>{as_value(parts)...});
    });
  } else {
    return "?";
  }
}

namespace typed {

template <class T>
std::string in_words(const T& value) {
  if constexpr (Streamable<T> && !Text<T>) {
    return streamed(value);
  } else {
    return to_edn(as_value(value));
  }
}

}  // namespace typed
}  // namespace plumbline
