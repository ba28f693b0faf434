#pragma once

// A model on cells, joined to the calls of one history.

#include <plumbline/cells.hpp>
#include <plumbline/detail/partitions.hpp>
#include <plumbline/history.hpp>

namespace plumbline::cells {

class Store;

class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// The model's step for a call, with its recorded output or with none.
  virtual Legal step(Cells& cells, CallId call, bool answered) const = 0;
  /// Whether the model declares that the call changes nothing. It matters only for an opaque step.
  [[nodiscard]] virtual bool read_only(CallId /*call*/, bool /*answered*/) const { return false; }
  /// Whether the step may be a user's code, which can be slow at any time and is run by one thread
  /// at a time. A program that says no must keep nothing from one step to the next.
  [[nodiscard]] virtual bool is_foreign() const { return true; }
  /// The state as data, from an object with a member for each family of cells in use. A family with
  /// keys is an object in turn, and a list is an array.
  [[nodiscard]] virtual Value state_from(const Value& families) const { return families; }
  /// For a model whose cells hold Pooled values.
  [[nodiscard]] virtual Value pooled(ValueId /*id*/) const { return {}; }

  /// The traced calls; the subjects before they are split into groups; and one of those in words.
  [[nodiscard]] virtual const Store& store() const = 0;
  [[nodiscard]] virtual Partitions subjects() const = 0;
  [[nodiscard]] virtual std::string subject_words(ValueId key) const = 0;
};

}  // namespace plumbline::cells
