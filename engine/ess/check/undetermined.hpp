#pragma once

#include <string>
#include <utility>

#include <plumbline/refusal.hpp>

namespace plumbline::ess {

/// The refusal of a history whose first undecided subject only an undetermined guard explains.
class UndeterminedSubject : public Refusal {
 public:
  UndeterminedSubject(std::string subject, const std::string& detail)
      : Refusal("check.model-undetermined", detail), subject_(std::move(subject)) {}

  [[nodiscard]] const std::string& subject() const { return subject_; }

 private:
  std::string subject_;
};

}  // namespace plumbline::ess
