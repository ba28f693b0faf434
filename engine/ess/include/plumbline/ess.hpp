#pragma once

// Loads an ESS specification, and checks histories against it. docs/specifications.md is the
// manual.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <plumbline/checker.hpp>
#include <plumbline/value.hpp>

namespace plumbline::ess {

struct System;

/// Holds an ESS specification, ready to execute. Copies are cheap, and every member is safe from
/// many threads.
class Specification {
 public:
  /// Reads an ESS directory, one YAML file or an ir.json. Throws Refusal if it is unreadable or
  /// is not a specification.
  static Specification load(const std::string& path);
  /// Does the same for the text of one YAML file or ir.json. `name` stands for it in messages.
  static Specification parse(std::string_view text, const std::string& name = "specification");

  /// Returns the `spec_digest` that a history of this specification carries.
  [[nodiscard]] const std::string& digest() const;
  /// Returns a sentence to add to a digest mismatch if the digest was computed from YAML whose IR
  /// bytes are unconfirmed, and otherwise an empty string.
  [[nodiscard]] const std::string& digest_hint() const;
  /// Returns the compiled document as JSON without white space. The digest is the SHA-256 of these
  /// bytes.
  [[nodiscard]] const std::string& compact_ir() const;
  /// Returns the compiled document, as in ESS's ir.json.
  [[nodiscard]] const Value& ir() const;
  /// Returns the typed declarations. They are for Plumbline's own use, and have no installed
  /// header.
  [[nodiscard]] const System& system() const;

 private:
  struct Body;
  explicit Specification(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

  std::shared_ptr<const Body> body_;
};

struct CheckOptions {
  /// How many reads of an eventual view a client makes, after the last write, before the view must
  /// have converged.
  std::uint64_t settle = 4;
  /// The history begins in mid-life: a subject may start in any state.
  bool open_start = false;
};

/// Returns the budget that applies when Options::budget is unset: 1,000,000 steps, or 1,000 a call
/// if that is more.
std::uint64_t default_budget(std::size_t calls);

/// Returns a checker of histories against a specification. It does not compare digests: the reader
/// of a history does.
std::unique_ptr<Checker> make_checker(Specification specification,
                                      const CheckOptions& options = {});

}  // namespace plumbline::ess
