#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <plumbline/detail/interned.hpp>
#include <plumbline/history.hpp>

namespace plumbline {

/// When a call began and ended. Calls whose intervals touch are concurrent.
struct Span {
  Instant invoked;
  Instant returned;
};

/// The part of a TypedHistory that does not depend on its types.
class NumberedHistory {
 public:
  /// The call had no effect and showed nothing. Throws Refusal unless it awaits its completion.
  void failed(CallId call) { complete(call, Status::failed, 0); }
  /// The call may take effect at any later time, or never. So may one that is never completed.
  void indeterminate(CallId call) { complete(call, Status::unanswered, 0); }
  /// Notes a fault for the page to draw; it plays no part in the verdict.
  void nemesis(std::string_view operation, const Value& value, Instant at);
  /// As History::allow_clock_skew(). Call it after the last call has been added.
  void allow_clock_skew(Instant skew) { calls_.allow_clock_skew(skew); }

  [[nodiscard]] std::size_t size() const { return calls_.size(); }
  [[nodiscard]] CallCounts counts() const { return calls_.counts(); }
  /// The calls with the numbers of their inputs and outputs in place of values.
  [[nodiscard]] const History& numbered() const { return calls_; }

 protected:
  /// `output` counts only for an ok call.
  CallId append(std::int64_t client, std::uint32_t input, std::uint32_t output, Span span,
                Status status);
  void complete(CallId call, Status status, std::uint32_t output);
  [[nodiscard]] Instant next_instant() const { return latest_ + 1; }

 private:
  History calls_;
  Instant latest_ = -1;
};

/// Calls with a model's own input and output types. Each gets the next CallId, from 0. A client is
/// only a label for reports. One thread builds a history at a time; for several, see Recorder.
template <class Input, class Output>
class TypedHistory : public NumberedHistory {
 public:
  /// Calls with instants, in any order. Throws Refusal if one returns before it is invoked.
  CallId add(std::int64_t client, Input input, Output output, Span span) {
    return append(client, inputs_.intern(std::move(input)), outputs_.intern(std::move(output)),
                  span, Status::ok);
  }
  CallId add_failed(std::int64_t client, Input input, Span span) {
    return append(client, inputs_.intern(std::move(input)), 0, span, Status::failed);
  }
  CallId add_indeterminate(std::int64_t client, Input input, Instant invoked,
                           Instant given_up = never) {
    return append(client, inputs_.intern(std::move(input)), 0, {invoked, given_up},
                  Status::unanswered);
  }

  /// Events, in the order in which they happened: each is later than everything added so far. An
  /// invocation is completed by ok(), failed() or indeterminate().
  CallId invoke(std::int64_t client, Input input) {
    return add_indeterminate(client, std::move(input), next_instant());
  }
  void ok(CallId call, Output output) {
    complete(call, Status::ok, outputs_.intern(std::move(output)));
  }

  /// These stay valid until the history next changes. Only an ok call has an output.
  [[nodiscard]] const Input& input(CallId call) const {
    return inputs_[numbered().input.at(call) - small_integers];
  }
  [[nodiscard]] const Output* output(CallId call) const {
    const ValueId held = numbered().output.at(call);
    return held == absent ? nullptr : &outputs_[held - small_integers];
  }

  [[nodiscard]] const typed::Interned<Input>& inputs() const { return inputs_; }
  [[nodiscard]] const typed::Interned<Output>& outputs() const { return outputs_; }

 private:
  typed::Interned<Input> inputs_;
  typed::Interned<Output> outputs_;
};

template <class M>
using HistoryOf = TypedHistory<typename M::Input, typename M::Output>;

}  // namespace plumbline
