#include "scene.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "properties.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {

Scene scene_of(const std::string& model, History history, const Options& options) {
  Scene scene{std::make_unique<History>(std::move(history))};
  scene.model = bind_builtin(model, *scene.history);
  scene.result = checked(*scene.model, options);
  return scene;
}

Scene scene_of(const std::string& model, const std::string& events, const Options& options) {
  return scene_of(model, parse_history(events), options);
}

CallId append_call(History& history, const std::string& operation, const Value& input,
                   const Value& output, Status status) {
  Instant now = 0;
  for (CallId call = 0; call < history.size(); ++call) {
    now = std::max(
        now, history.status[call] == Status::ok ? history.returned[call] : history.invoked[call]);
  }
  return history.add({.client = 1'000'000 + history.size(),
                      .operation = operation,
                      .input = input,
                      .output = output,
                      .invoked = now + 1,
                      .returned = now + 2,
                      .status = status});
}

Scene double_payment() {
  const auto specification = ess::Specification::load(published_path("ess/specs/billing"));
  std::string operations;
  int count = 0;
  const auto add = [&](int client, int subject, const char* command, const char* outcome,
                       int invoked, int returned) {
    operations += fmt::format(
        R"({}{{"operation_id":"00000000-0000-4000-8000-{:012}","client":{},)"
        R"("command":"billing.invoice.{}","subject_key":"00000000-0000-4000-8000-a{:011}",)"
        R"("invoked_at":{},"returned_at":{},"completion":"Returned","outcome":"{}"}})",
        count == 0 ? "" : ",", count + 1, client, command, subject, invoked, returned, outcome);
    ++count;
  };
  add(0, 1, "CreateInvoice", "accepted", 1, 2);
  add(4, 2, "CreateInvoice", "accepted", 1, 3);
  add(5, 1, "PayInvoice", "wrong-state", 3, 4);
  add(1, 1, "IssueInvoice", "issued", 5, 6);
  add(4, 2, "IssueInvoice", "issued", 5, 9);
  add(2, 1, "PayInvoice", "settled", 7, 10);
  add(3, 1, "PayInvoice", "settled", 8, 11);
  add(5, 1, "PayInvoice", "wrong-state", 12, 13);
  Scene scene{std::make_unique<History>(parse_history(fmt::format(
      R"({{"format":"ess-history/1","history_id":"00000000-0000-4000-8000-00000000f001",)"
      R"("spec_digest":"{}","seed":0,"clients":20,"operations":[{}]}})",
      specification.digest(), operations)))};
  Watch watch({});
  Checked run = ess::make_checker(specification)->run(*scene.history, {}, watch);
  scene.model = std::move(run.model);
  scene.result = std::move(run.result);
  return scene;
}

}  // namespace plumbline::testing
