#pragma once

#include <map>
#include <mutex>
#include <string>

#include <plumbline/explore/target.hpp>

#include "interpret/store.hpp"

namespace plumbline::testing {

/// The identity that targets give their `number`-th row.
std::string minted_identity(unsigned number);

/// A thread-safe target that does what a specification says, by the interpreter. One that is made
/// from an edited specification is a faulty implementation of the original.
class ModelTarget : public exploring::Target {
 public:
  explicit ModelTarget(ess::Specification specification);

  exploring::Answer execute(const exploring::Request& request) override;
  std::vector<Value> query(const exploring::Query& query) override;
  void arrange(const std::string& command, const std::string& outcome) override;
  void restart(const exploring::Scenario& /*scenario*/) override {}
  void redeliver(const std::string& /*event*/) override {}

 private:
  ess::Specification specification_;
  const ess::System& system_;
  std::mutex mutex_;
  ess::Store store_;
  unsigned minted_ = 0;
  std::map<std::string, std::string> arranged_;  ///< by command
  std::map<std::string, std::string> replays_;   ///< the answer to a repetition, by correlation
};

exploring::MakeTarget model_targets(const ess::Specification& specification);

}  // namespace plumbline::testing
