#pragma once

// Finds the call that has a given UUID, and the first UUID that is repeated.

#include <span>

#include <plumbline/history.hpp>

namespace plumbline {

/// Finds operations by their ids. Built on all cores if there are many, with the same answers.
class IdIndex {
 public:
  /// `ids` must outlive the index.
  explicit IdIndex(std::span<const Uuid> ids);
  /// What an index of so many ids holds.
  static std::size_t bytes_for(std::size_t ids);

  /// The first position with this id, or `no_call`.
  [[nodiscard]] CallId find(const Uuid& id) const;
  /// The first position whose id stands earlier too, or `no_call`.
  [[nodiscard]] CallId first_repeat() const { return first_repeat_; }

 private:
  void insert(CallId from, CallId to);

  std::span<const Uuid> ids_;
  /// Open addressing. The low bits are a position; the rest, part of the hash of its id.
  Column<std::uint32_t> slots_;
  std::uint32_t position_mask_;
  CallId first_repeat_ = no_call;
};

}  // namespace plumbline
