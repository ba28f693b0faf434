#pragma once

#include <span>

#include "interpret/interpreter.hpp"
#include "interpret/unknowns.hpp"

namespace plumbline::ess {

/// A request and the store that it meets. Unknowns may add rows to the store, which moves no row's
/// values: a span of one stays valid, a reference to a Row does not.
struct Context {
  const System& system;
  const Store& store;
  const Request& request;

  [[nodiscard]] Scope scope(std::span<const Value> row = {},
                            std::span<const Value> subject = {}) const {
    return {.input = request.input,
            .row = row,
            .subject = subject,
            .caller = request.caller,
            .now = request.now,
            .absent_is_comparable = request.absent_is_comparable,
            .unknowns = request.unknowns};
  }

  [[nodiscard]] Value read(std::span<const Value> fields, const FieldPath& path) const {
    if (path.field >= fields.size()) return undetermined();
    return follow(fields[path.field], path.members, request.unknowns);
  }

  [[nodiscard]] Value open(const Value& value) const { return opened(value, request.unknowns); }

  [[nodiscard]] Index find(Index entity, const Value& identity) const {
    return request.unknowns != nullptr ? request.unknowns->find(entity, identity)
                                       : store.find(entity, identity);
  }

  /// Empty for `none`.
  [[nodiscard]] std::span<const Value> row(Index entity, Index position) const {
    if (position == none) return {};
    return store.rows(entity)[position];
  }

  struct Scan {
    Index rows;
    bool is_complete;  ///< otherwise the entity may have any rows besides
  };
  /// The rows of an entity in the store, all of which are about to be read.
  [[nodiscard]] Scan scan(Index entity, bool deciding) const {
    const bool is_complete =
        request.unknowns == nullptr || request.unknowns->scan(entity, deciding);
    return {static_cast<Index>(store.rows(entity).size()), is_complete};
  }

  /// The identity that a reference holds; absent if it is an optional one that was never written.
  [[nodiscard]] Value target(const Reference& reference, std::span<const Value> at_hand) const {
    Value identity = open(read(reference.stored ? at_hand : request.input, reference.path));
    return identity == unwritten() ? Value() : identity;
  }
};

}  // namespace plumbline::ess
