#pragma once

// The second way to write a model, for a store whose state spans keys. Its step() reads and changes
// named cells, and the engine works out which calls depend on which.
//
//   struct Store {
//     struct Input { std::string key; int value; };   // a put
//     using Output = std::int64_t;                    // the revision that it made
//
//     plumbline::Cell<std::int64_t> revision{"revision", 1};
//     plumbline::Table<std::string, int> value{"value"};
//
//     plumbline::Legal step(plumbline::Cells& cells, const Input& put, const Output* seen) const {
//       cells.set(revision, cells.get(revision) + 1);
//       cells.set(value(put.key), put.value);
//       if (seen) cells.expect(revision, *seen);
//       return true;
//     }
//   };
//
// `seen` is nullptr if the call never answered. step() must be pure, since it is run several times
// for one call, mostly on cells whose values are unknown, and it must let exceptions pass, since
// the engine may end a run by one. The members name, key(), read_only(),
// describe_call() and spell() of <plumbline/model.hpp> may be added.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <plumbline/detail/tracer.hpp>
#include <plumbline/model.hpp>

namespace plumbline {

/// What step() returns: true, false, or illegal() with a reason.
struct Legal {
  // NOLINTBEGIN(google-explicit-constructor): step() returns these as they are.
  Legal(bool is_legal) : legal(is_legal) {}
  Legal(Illegal refusal) : legal(false), reason(std::move(refusal.reason)) {}
  // NOLINTEND(google-explicit-constructor)

  bool legal;
  std::string reason;
};

/// One cell, which holds a T.
template <class Key, class T>
struct Place {
  const cells::Declaration* family;
  Key key;
};

/// One list of T. It starts empty and can only grow.
template <class Key, class T>
struct ListPlace {
  const cells::Declaration* family;
  Key key;
};

/// A cell for each key. A table is a member of its model, and its name is unique there.
template <class Key, class T>
class Table {
 public:
  /// Every cell starts as `initial`.
  explicit Table(std::string name, const T& initial = {})
      : Table(std::move(name), [initial](const Key&) { return initial; }) {}
  /// Each cell starts as `initial(key)`. Where that is std::nullopt, it may start with any value.
  template <std::invocable<const Key&> Initial>
  Table(std::string name, const Initial& initial)
      : family_(std::make_shared<cells::DeclarationOf<Key, T>>(std::move(name), initial)) {}

  Place<Key, T> operator()(Key key) const { return {family_.get(), std::move(key)}; }

 private:
  friend class Cells;
  std::shared_ptr<const cells::Declaration> family_;
};

/// A list for each key.
template <class Key, class T>
class Lists {
 public:
  explicit Lists(std::string name)
      : family_(std::make_shared<cells::DeclarationOf<Key, T>>(std::move(name), nullptr)) {}

  ListPlace<Key, T> operator()(Key key) const { return {family_.get(), std::move(key)}; }

 private:
  std::shared_ptr<const cells::Declaration> family_;
};

/// A single cell.
template <class T>
class Cell : Table<std::monostate, T>, public Place<std::monostate, T> {
 public:
  explicit Cell(std::string name, T initial = {})
      : Table<std::monostate, T>(std::move(name), std::move(initial)),
        Place<std::monostate, T>((*this)({})) {}
};

/// A single list.
template <class T>
class List : Lists<std::monostate, T>, public ListPlace<std::monostate, T> {
 public:
  explicit List(std::string name)
      : Lists<std::monostate, T>(std::move(name)), ListPlace<std::monostate, T>((*this)({})) {}
};

/// What a cell holds, within one step. Keep it in an `auto`. Comparing it with a value, adding an
/// integer to it and storing it in a cell all work without knowing the value, and keep the check
/// fast. Any other use converts it to a T. That is just as correct, but the engine then learns
/// little about the call.
template <class T>
class Held {
 public:
  T operator*() const {
    if constexpr (std::same_as<T, bool>) {
      return !tracer_->at_most(term_, 0);
    } else {
      return cells::decode<T>(*tracer_, tracer_->value(term_));
    }
  }
  operator T() const { return **this; }  // NOLINT(google-explicit-constructor)

  template <std::convertible_to<T> U>
  bool operator==(const U& value) const {
    return tracer_->equals(term_, datum(value));
  }
  bool operator==(const Held& other) const { return **this == *other; }

  // clang-format off
  template <cells::Integer U> Held operator+(U amount) const requires cells::Integer<T> {
    return Held(*tracer_, tracer_->plus(term_, static_cast<cells::Datum>(amount)));
  }
  template <cells::Integer U> Held operator-(U amount) const requires cells::Integer<T> {
    return *this + ~static_cast<cells::Datum>(amount) + 1;  // -amount may not fit in 64 bits
  }
  template <cells::Integer U> bool operator<=(U bound) const requires cells::Integer<T> {
    return tracer_->at_most(term_, datum(bound));
  }
  template <cells::Integer U> bool operator<(U bound) const requires cells::Integer<T> {
    return datum(bound) > cells::least_datum && tracer_->at_most(term_, datum(bound) - 1);
  }
  template <cells::Integer U> bool operator>(U bound) const { return !(*this <= bound); }
  template <cells::Integer U> bool operator>=(U bound) const { return !(*this < bound); }
  // clang-format on

 private:
  friend class Cells;
  explicit Held(cells::Tracer& tracer, cells::Term term) : tracer_(&tracer), term_(term) {}

  template <class U>
  [[nodiscard]] cells::Datum datum(const U& value) const {
    if constexpr (cells::Integer<T> && !cells::WideUnsigned<T>) {
      static_assert(!std::floating_point<U>, "plumbline: compare an integer cell with an integer");
      return static_cast<cells::Datum>(value);
    } else {
      return cells::encode<T>(*tracer_, value);
    }
  }

  cells::Tracer* tracer_;
  cells::Term term_;
};

/// The state of a store, as one step sees it. A step sees its own changes. They take effect
/// together, and only if it returns true and all that it expects is so.
class Cells {
 public:
  explicit Cells(cells::Tracer& tracer) : tracer_(tracer) {}

  template <class Key, class T>
  Held<T> get(const Place<Key, T>& place) {
    return Held<T>(tracer_, tracer_.read(id(place)));
  }
  template <class Key, class T>
  void set(const Place<Key, T>& place, const std::type_identity_t<T>& value) {
    tracer_.write(id(place), {.offset = cells::encode(tracer_, value)});
  }
  template <class Key, class T>
  void set(const Place<Key, T>& place, const Held<T>& value) {
    tracer_.write(id(place), value.term_);
  }

  /// Says what the call saw. The call is illegal wherever that is not so.
  template <class Key, class T>
  void expect(const Place<Key, T>& place, const std::type_identity_t<T>& value) {
    expect(get(place), value);
  }
  template <class T>
  void expect(const Held<T>& held, const std::type_identity_t<T>& value) {
    tracer_.expect(held.term_, cells::encode(tracer_, value));
  }

  template <class Key, class T>
  void append(const ListPlace<Key, T>& list, const std::type_identity_t<T>& element) {
    tracer_.append(id(list), cells::encode(tracer_, element));
  }
  template <class Key, class T>
  Held<std::int64_t> length(const ListPlace<Key, T>& list) {
    return Held<std::int64_t>(tracer_, tracer_.read(id(list)));
  }
  /// The list has these elements from `position` on, counted from 0. More may follow them.
  template <class Key, class T, std::ranges::sized_range Elements>
  void expect_from(const ListPlace<Key, T>& list, std::int64_t position, const Elements& elements) {
    data_.resize(std::ranges::size(elements));
    std::ranges::transform(elements, data_.begin(),
                           [&](const T& element) { return cells::encode(tracer_, element); });
    tracer_.expect_elements(id(list), position, data_);
  }
  /// The list has these elements and no others.
  template <class Key, class T, std::ranges::sized_range Elements>
  void expect(const ListPlace<Key, T>& list, const Elements& elements) {
    expect(length(list), std::ranges::ssize(elements));
    expect_from(list, 0, elements);
  }

  /// The keys from `first` up to but not including `end` that any call of the history uses with
  /// this table, in order. The cells of all other keys are still as they started. A table must
  /// always be given the same order, and its keys must not be computed from the values of cells.
  template <class Key, class T, class Less = std::less<Key>>
  std::vector<Key> keys(const Table<Key, T>& table, const std::type_identity_t<Key>& first,
                        const std::type_identity_t<Key>& end, Less less = {}) {
    const auto key = [&](cells::Datum datum) { return cells::decode<Key>(tracer_, datum); };
    const auto sorted = tracer_.keys(
        *table.family_, [&](cells::Datum a, cells::Datum b) { return less(key(a), key(b)); });
    std::vector<Key> found;
    for (auto at = std::ranges::lower_bound(sorted, first, less, key); at != sorted.end(); ++at) {
      Key next = key(*at);
      if (!less(next, end)) break;
      found.push_back(std::move(next));
    }
    return found;
  }

  /// Any number below `choices`, for a call that may do one of several things.
  std::size_t choose(std::size_t choices) { return tracer_.choose(choices); }

  /// For bindings, whose keys and values are numbers already.
  [[nodiscard]] cells::Tracer& tracer() const { return tracer_; }

 private:
  template <class Where>
  cells::CellId id(const Where& place) {
    return tracer_.cell(*place.family, cells::encode(tracer_, place.key));
  }

  cells::Tracer& tracer_;
  std::vector<cells::Datum> data_;
};

template <class M>
concept CellModel = requires(const M& model, Cells& cells, const typename M::Input& input,
                             const typename M::Output* output) {
  { model.step(cells, input, output) } -> std::convertible_to<Legal>;
};

}  // namespace plumbline
