#include "recording.hpp"

#include <map>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/formats.hpp>

#include "support/brute_force.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

std::string operation_id(std::int64_t position) {
  return fmt::format("00000000-0000-4000-8000-{:012x}", position + 1);
}

}  // namespace

const ess::Specification& own_specification(const std::string& name) {
  static std::map<std::string, ess::Specification> loaded;
  if (!loaded.contains(name)) {
    loaded.emplace(name,
                   ess::Specification::load(source_path("tests/ess/specs/" + name + ".yaml")));
  }
  return loaded.at(name);
}

History recorded(const ess::Specification& specification,
                 const std::vector<Operation>& operations) {
  Value written = Value::array();
  Instant clock = 0;
  for (const Operation& operation : operations) {
    const Instant invoked = operation.invoked >= 0 ? operation.invoked : clock + 1;
    const Instant returned = operation.returned >= 0 ? operation.returned : invoked + 1;
    clock = std::max(clock, returned);
    const bool in_full = operation.command.find('.') != std::string::npos;
    Value one = operation.more;
    one.put("operation_id", operation_id(std::ssize(written.items())));
    one.put("client", operation.client);
    one.put("command",
            in_full ? operation.command : specification.system().name + "." + operation.command);
    one.put("subject_key", operation.subject);
    one.put("invoked_at", invoked);
    one.put("completion", operation.outcome.empty() ? "Indeterminate" : "Returned");
    if (!operation.outcome.empty()) {
      one.put("returned_at", returned);
      one.put("outcome", operation.outcome);
    }
    if (const Value* original = one.find("retry_of"))
      one.put("retry_of", operation_id(original->integer()));
    written.push(one);
  }
  return parse_history(to_json(Value::object({{"format", "ess-history/3"},
                                              {"history_id", operation_id(0)},
                                              {"spec_digest", specification.digest()},
                                              {"seed", 0},
                                              {"clients", 64},
                                              {"operations", written}})));
}

Result checked(const ess::Specification& specification, const History& history,
               const ess::CheckOptions& own, const Options& options) {
  Watch watch(options);
  Checked run = ess::make_checker(specification, own)->run(history, options, watch);
  if (run.result && options.witness) CHECK(fault_in_witness(*run.model, run.result.order) == "");
  return std::move(run.result);
}

}  // namespace plumbline::testing
