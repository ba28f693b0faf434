#pragma once

// Holds the operations of an ess-history document to the rules that each must keep by itself. Each
// piece is checked apart, and the findings are joined in order.

#include <cstdint>
#include <string>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline {

struct EssBatch;
struct EssExtras;
struct EssOperation;

/// What is wrong with a run of operations. A fault is only noted, since one that ESS reports first
/// may be found later.
class EssFaults {
 public:
  /// The order in which ESS tests one operation.
  enum class Rule : std::uint8_t { duplicate, spelling, client, completion, retry };

  EssFaults() = default;
  explicit EssFaults(const EssBatch& batch);

  void append(const EssFaults& later);
  /// `code` is a literal, and `text` follows `operations[i]`. Of two faults against one rule, the
  /// first noted stays.
  void note(Rule rule, CallId position, std::string_view code, std::string_view text);

  /// Throws Refusal if an operation has a key that the format lacks.
  void require_keys_of(int format) const;
  /// Throws Refusal for the first fault.
  void require_none() const;

  [[nodiscard]] CallId count() const { return count_; }
  [[nodiscard]] std::uint64_t greatest_client() const { return greatest_client_; }
  [[nodiscard]] bool ids_ascend() const { return ids_ascend_; }

 private:
  struct Fault {
    CallId position = no_call;
    Rule rule = Rule::retry;
    std::string_view code;
    std::string text;
  };
  /// The first use of a key that not every format has.
  struct NewerKey {
    CallId position = no_call;
    std::string_view name;
  };

  void check(const EssOperation& operation, const EssExtras& extras);
  void check_extras(const EssOperation& operation, const EssExtras& extras);

  CallId count_ = 0;  ///< of the operations
  std::uint64_t greatest_client_ = 0;
  Uuid first_id_{};
  Uuid last_id_{};
  bool ids_ascend_ = true;
  NewerKey format_2_key_;
  NewerKey format_3_key_;
  Fault fault_;
};

}  // namespace plumbline
