#include "history/late_arguments.hpp"

namespace plumbline {

void take_late_arguments(History& history) {
  bool any = false;
  for (const char* name : {"write", "put", "append", "cas", "enqueue", "push"}) {
    const std::optional<ValueId> operation = history.values.find(Value(name));
    if (!operation) continue;
    for (CallId call = 0; call < history.size(); ++call) {
      // One test for both, since operations alternate unpredictably.
      const ValueId unlike =
          (history.operation[call] ^ *operation) | (history.input[call] ^ null_id);
      if (unlike != 0 || history.output[call] <= null_id) continue;
      history.input[call] = history.output[call];
      any = true;
    }
  }
  if (!any) return;
  history.notes.emplace_back(
      "Updates that were invoked with nil took their argument from their completion.");
}

}  // namespace plumbline
