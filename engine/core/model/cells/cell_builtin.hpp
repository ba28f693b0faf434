#pragma once

// What the built-in models on cells share: reading the parts of Jepsen values.

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>

#include "cells/on_cells.hpp"
#include "cells/words.hpp"
#include "history/late_arguments.hpp"
#include "model/builtin/builtin_model.hpp"

namespace plumbline::builtin {

using cells::Pooled;

/// A few names, each of which a history may spell as a keyword or as a string.
template <std::size_t count>
class Names {
 public:
  Names(const ValuePool& pool, const std::array<const char*, count>& names) {
    for (std::size_t i = 0; i < count; ++i) {
      ids_[i] = {pool.find(Value(names[i])).value_or(absent),
                 pool.find(Value::keyword(names[i])).value_or(absent)};
    }
  }
  /// `count` for any other value.
  [[nodiscard]] std::size_t index(ValueId id) const {
    std::size_t i = 0;
    while (i < count && ids_[i][0] != id && ids_[i][1] != id) ++i;
    return i;
  }

 private:
  std::array<std::array<ValueId, 2>, count> ids_;
};

class CellBuiltin : public cells::OnCells<BuiltinModel> {
 public:
  using OnCells::OnCells;

  Legal step(Cells& cells, CallId call, bool answered) const final {
    return step(cells, call, request({call, answered ? Role::mandatory : Role::open}));
  }
  [[nodiscard]] bool is_foreign() const final { return false; }
  [[nodiscard]] Value pooled(ValueId id) const final { return value(id); }

 protected:
  /// The output is `absent` if the call is unanswered. An ill-shaped value is refused.
  virtual Legal step(Cells& cells, CallId call, CallValues asked) const = 0;

  [[nodiscard]] bool is_map(ValueId id) const {
    return pool().type(id) == Value::Type::map || pool().type(id) == Value::Type::object;
  }

  /// The fields of a map, with `absent` for those that it lacks. One with any other is refused,
  /// since that would go unchecked.
  template <std::size_t count>
  std::array<ValueId, count> fields(CallId call, ValueId map, const Names<count>& names,
                                    std::string_view form) const {
    if (!is_map(map)) refuse(call, map, form);
    std::array<ValueId, count> found{};
    const std::span<const ValueId> items = pool().items(map);
    for (std::size_t at = 0; at < items.size(); at += 2) {
      const std::size_t field = names.index(items[at]);
      if (field == count) refuse(call, map, form);
      found[field] = items[at + 1];
    }
    return found;
  }

  /// `part` is refused, as a part of `whole`, unless it is an integer.
  [[nodiscard]] std::int64_t integer(CallId call, ValueId part, ValueId whole,
                                     std::string_view form) const {
    if (part >= small_integers) return part - small_integers;
    if (pool().type(part) != Value::Type::integer) refuse(call, whole, form);
    return pool().integer(part);
  }
  /// The items of a list, of which nil is an empty one.
  [[nodiscard]] std::span<const ValueId> list(CallId call, ValueId part, ValueId whole,
                                              std::string_view form) const {
    if (part != null_id && pool().type(part) != Value::Type::array) refuse(call, whole, form);
    return pool().items(part);
  }
  static auto as_pooled(std::span<const ValueId> ids) {
    return ids | std::views::transform([](ValueId id) { return Pooled{id}; });
  }

  /// One id for a key, whether it is a keyword or the string of its name.
  [[nodiscard]] Pooled key(ValueId id) const {
    if (id >= small_integers || pool().type(id) != Value::Type::keyword) return Pooled{id};
    return Pooled{pool().find(Value(pool().text(id))).value_or(id)};
  }
  /// The integer that a text spells, such as 7 for "7", if it is the usual spelling of a small one.
  [[nodiscard]] static ValueId spelled_integer(std::string_view text) {
    std::int32_t whole = -1;
    std::from_chars(text.data(), text.data() + text.size(), whole);
    return whole >= 0 && std::to_string(whole) == text ? small_integers + whole : absent;
  }
};

}  // namespace plumbline::builtin
