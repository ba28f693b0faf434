// Lists the places where an imported history says more or less than its log.

#include <string>

#include "import/log_calls.hpp"
#include "value/spelling.hpp"

namespace plumbline::importing {

void LogCalls::for_each_gap(const std::vector<std::string>& views,
                            const std::function<void(const Gap&)>& visit) const {
  if (ignored_ > 0)
    visit({0, "", "line", std::to_string(ignored_) + " left out, as the adapter says"});
  if (target_ == LogTarget::model) return;
  const ValuePool& values = history_.values;
  const std::optional<ValueId> read_outcome = values.find("read");
  std::vector<bool> is_view(values.size());
  for (const std::string& view : views) {
    if (const std::optional<ValueId> name = values.find(view)) is_view[*name] = true;
  }
  std::string prose;
  for (CallId call = 0; call < history_.size(); ++call) {
    const Origin& origin = origins_[call];
    const auto gap = [&](Field field, std::string_view written) {
      visit({origin.line, several_files_ ? std::string_view(files_[origin.file]) : "",
             field_names[field], written});
    };
    const bool answered = history_.status[call] == Status::ok;
    if (answered && !has(call, rows) &&
        (is_view[history_.operation[call]] || history_.output[call] == read_outcome)) {
      gap(rows, "left out, so this read is not judged");
    }
    if (!has(call, operation_id) || origin.hashed) {
      prose = "generated as ";
      prose += to_string(history_.ess->operation_ids[call]);
      if (origin.hashed) prose.append(" from ").append(excerpt(values.text(origin.name)));
      gap(operation_id, prose);
    }
    for (const Field field : {returned_at, outcome, rows}) {
      if (!answered && has(call, field)) gap(field, "left out, since the call is Indeterminate");
    }
    if (has(call, input) && history_.input[call] == absent) {
      gap(input, "left out, since ess-history/3 cannot spell one of its numbers");
    }
  }
  if (instants_changed_) {
    for (const Field field : {invoked_at, returned_at})
      visit({0, "", field_names[field], *instants_changed_});
  }
  if (failed_ > 0)
    visit({0, "", "completion", std::to_string(failed_) + " calls left out, since they failed"});
  visit({0, "", "seed", "0, since a log has none"});
}

}  // namespace plumbline::importing
