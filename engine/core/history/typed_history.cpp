// The part of a TypedHistory that does not depend on the types of its model.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/detail/typed_history.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline {

CallId NumberedHistory::append(std::int64_t client, std::uint32_t input, std::uint32_t output,
                               Span span, Status status) {
  const CallId call = calls_.add({.client = client,
                                  .operation = "call",
                                  .input = input,
                                  .output = output,
                                  .invoked = span.invoked,
                                  .returned = span.returned,
                                  .status = status});
  latest_ = std::max({latest_, span.invoked, span.returned == never ? latest_ : span.returned});
  return call;
}

void NumberedHistory::complete(CallId call, Status status, std::uint32_t output) {
  if (call >= size()) {
    throw Refusal("history.completion-without-invocation",
                  fmt::format("there is no call {}; complete what invoke() returned", call));
  }
  if (calls_.status[call] != Status::unanswered || calls_.returned[call] != never) {
    throw Refusal("history.completed-twice",
                  fmt::format("call {} is already complete; give each call one completion", call));
  }
  calls_.status[call] = status;
  if (status == Status::ok) calls_.output[call] = small_integers + output;
  calls_.returned[call] = ++latest_;
}

void NumberedHistory::nemesis(std::string_view operation, const Value& value, Instant at) {
  calls_.nemesis.push_back(
      {at, calls_.values.intern_string(operation), calls_.values.intern(value)});
}

}  // namespace plumbline
