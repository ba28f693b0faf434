#pragma once

// The untyped side of <plumbline/cells.hpp>. The engine sees every key and value as a number.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include <plumbline/detail/as_value.hpp>
#include <plumbline/detail/interned.hpp>
#include <plumbline/detail/value_pool.hpp>

namespace plumbline::cells {

using CellId = std::uint32_t;
inline constexpr CellId no_cell = std::numeric_limits<CellId>::max();

/// A key or a value. Integers keep their order and their differences.
using Datum = std::int64_t;
inline constexpr Datum least_datum = std::numeric_limits<Datum>::min();
inline constexpr Datum greatest_datum = std::numeric_limits<Datum>::max();

/// What `cell` held when the step began, plus `offset`. Without a cell, it is a constant.
struct Term {
  CellId cell = no_cell;
  Datum offset = 0;
};

/// A value of the history's own pool, which is a number already.
enum class Pooled : ValueId {};

class Tracer;

/// How the keys or the values of a family become numbers. By default they are their own.
struct Coding {
  const void* numbering = nullptr;  ///< the tag of their Numbering, if they have one
  bool pooled = false;
};

/// A family of cells, one for each key.
class Declaration : public std::enable_shared_from_this<Declaration> {
 public:
  Declaration(std::string family, bool of_lists) : name(std::move(family)), lists(of_lists) {}
  Declaration(const Declaration&) = delete;
  Declaration& operator=(const Declaration&) = delete;
  virtual ~Declaration() = default;

  /// The least and the greatest value with which the cell may start.
  virtual std::pair<Datum, Datum> initial(Tracer& tracer, Datum key) const = 0;
  /// Nothing for a family of one cell.
  virtual std::optional<Value> show_key(Tracer& tracer, Datum key) const = 0;
  /// A cell's value, or an element of a list.
  virtual Value show(Tracer& tracer, Datum value) const = 0;
  /// A live check needs these to carry cells over from one history to the next.
  [[nodiscard]] virtual Coding key_coding() const { return {}; }
  [[nodiscard]] virtual Coding value_coding() const { return {}; }

  const std::string name;
  const bool lists;
};

/// The numbers of the values of one type.
class Numbering {
 public:
  Numbering() = default;
  Numbering(const Numbering&) = delete;
  Numbering& operator=(const Numbering&) = delete;
  virtual ~Numbering() = default;
  /// The number of the same value in another numbering of the type, which is made if it is null.
  virtual Datum copy(Datum number, std::unique_ptr<Numbering>& into) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// Follows one run of a step, on cells whose values it may not know.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  virtual CellId cell(const Declaration& family, Datum key) = 0;
  /// Gives a cell other initial values than its family does. They must be the same every time.
  virtual void start_within(CellId cell, Datum least, Datum greatest) = 0;
  /// The keys of a family that any call names, sorted by `less`.
  virtual std::span<const Datum> keys(const Declaration& family,
                                      const std::function<bool(Datum, Datum)>& less) = 0;

  /// The cell of a list holds its length.
  virtual Term read(CellId cell) = 0;
  virtual void write(CellId cell, Term value) = 0;
  virtual void append(CellId list, Datum element) = 0;
  /// The run counts only where these hold.
  virtual void expect(Term term, Datum value) = 0;
  virtual void expect_elements(CellId list, Datum position, std::span<const Datum> elements) = 0;

  /// Where the answer of these is open, the step is run again for each answer.
  virtual bool equals(Term term, Datum value) = 0;
  virtual bool at_most(Term term, Datum bound) = 0;
  virtual std::size_t choose(std::size_t choices) = 0;
  /// If the value is not known, the step is opaque: it must be run again in each state. This run
  /// then ends by an exception, so that a model never sees a value that is made up.
  virtual Datum value(Term term) = 0;
  /// Throws Refusal if the sum leaves 64 bits.
  virtual Term plus(Term term, Datum amount) = 0;

  /// The slot for the numbering of the type that `tag` stands for.
  virtual std::unique_ptr<Numbering>& numbering(const void* tag) = 0;
  [[nodiscard]] virtual Value pooled(Pooled value) const = 0;
};

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept OwnNumber = std::integral<T> || std::is_enum_v<T>;

/// Such a type is shifted down by 2^63, which keeps its order.
template <class T>
concept WideUnsigned = std::unsigned_integral<T> && sizeof(T) == sizeof(Datum);

template <class T>
class NumberingOf final : public Numbering {
 public:
  static inline char tag = 0;

  static typed::Interned<T>& in(Tracer& tracer) { return in(tracer.numbering(&tag)); }
  static typed::Interned<T>& in(std::unique_ptr<Numbering>& slot) {
    static_assert(typed::is_hashable<T>(),
                  "plumbline: give the keys and values of cells operator== and hash()");
    if (!slot) slot = std::make_unique<NumberingOf>();
    return static_cast<NumberingOf&>(*slot).values_;
  }
  Datum copy(Datum number, std::unique_ptr<Numbering>& into) const override {
    return in(into).intern(T(values_[static_cast<std::uint32_t>(number)]));
  }
  [[nodiscard]] std::size_t bytes() const override { return values_.bytes(); }

 private:
  typed::Interned<T> values_;
};

template <class T>
Datum encode([[maybe_unused]] Tracer& tracer, [[maybe_unused]] const T& value) {
  if constexpr (std::same_as<T, std::monostate>) {
    return 0;
  } else if constexpr (WideUnsigned<T>) {
    return static_cast<Datum>(value) ^ least_datum;
  } else if constexpr (OwnNumber<T>) {
    return static_cast<Datum>(value);
  } else {
    return NumberingOf<T>::in(tracer).intern(T(value));
  }
}

template <class T>
T decode([[maybe_unused]] Tracer& tracer, [[maybe_unused]] Datum datum) {
  if constexpr (std::same_as<T, std::monostate>) {
    return {};
  } else if constexpr (WideUnsigned<T>) {
    return static_cast<T>(datum ^ least_datum);
  } else if constexpr (OwnNumber<T>) {
    return static_cast<T>(datum);
  } else {
    return NumberingOf<T>::in(tracer)[static_cast<std::uint32_t>(datum)];
  }
}

template <class T>
Coding coding_of() {
  if constexpr (std::same_as<T, std::monostate> || OwnNumber<T>) {
    return {.pooled = std::same_as<T, Pooled>};
  } else {
    return {.numbering = &NumberingOf<T>::tag};
  }
}

template <class Key, class T>
class DeclarationOf final : public Declaration {
 public:
  using Initial = std::function<std::optional<T>(const Key&)>;

  /// Without `initial`, the family is one of lists.
  DeclarationOf(std::string family, Initial initial)
      : Declaration(std::move(family), !initial), initial_(std::move(initial)) {}

  std::pair<Datum, Datum> initial(Tracer& tracer, Datum key) const override {
    if (!initial_) return {0, 0};
    const std::optional<T> value = initial_(decode<Key>(tracer, key));
    if (value) return {encode(tracer, *value), encode(tracer, *value)};
    if constexpr (std::integral<T>) {
      using Limits = std::numeric_limits<T>;
      return {encode(tracer, Limits::min()), encode(tracer, Limits::max())};
    }
    return {least_datum, greatest_datum};
  }
  std::optional<Value> show_key(Tracer& tracer, Datum key) const override {
    if (std::same_as<Key, std::monostate>) return std::nullopt;
    return shown<Key>(tracer, key);
  }
  Value show(Tracer& tracer, Datum value) const override { return shown<T>(tracer, value); }
  [[nodiscard]] Coding key_coding() const override { return coding_of<Key>(); }
  [[nodiscard]] Coding value_coding() const override { return coding_of<T>(); }

 private:
  template <class Type>
  static Value shown(Tracer& tracer, Datum datum) {
    if constexpr (std::same_as<Type, Pooled>) {
      return tracer.pooled(decode<Pooled>(tracer, datum));
    } else {
      return as_value(decode<Type>(tracer, datum));
    }
  }

  Initial initial_;
};

}  // namespace plumbline::cells
