#pragma once

// Reports as JUnit XML, which CI systems show as a list of tests.

#include <cstddef>
#include <string>
#include <string_view>

#include <plumbline/value.hpp>

namespace plumbline::cli {

/// One test case for each history. A violation is a failure. Unknown and a refusal are errors.
class JunitSuite {
 public:
  void add(const Value& report, std::string_view history);
  [[nodiscard]] std::string document() const;

 private:
  std::string cases_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t errors_ = 0;
};

}  // namespace plumbline::cli
