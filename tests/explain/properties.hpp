#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

namespace plumbline::testing {

Result checked(const BoundModel& model, const Options& options = {});

/// The first promise of docs/explanations.md that the explanation of a violation breaks, or an
/// empty string. Brute force is the judge wherever the calls are few.
std::string broken_promise(const BoundModel& model, const Result& result);

/// The first claim of the reason that the history contradicts, or an empty string.
std::string false_sentence(const BoundModel& model, const Result& result);

/// The shrunk calls in words, joined by `; `.
std::string shrunk_words(const Result& result);

/// Sizes of shrunk histories.
class Sizes {
 public:
  void add(const Result& result) { sizes_.push_back(result.explanation->shrunk->calls.size()); }
  [[nodiscard]] std::size_t count() const { return sizes_.size(); }
  [[nodiscard]] std::size_t median() const;
  [[nodiscard]] std::size_t largest() const;
  [[nodiscard]] std::string summary() const;

 private:
  std::vector<std::size_t> sizes_;
};

}  // namespace plumbline::testing
