#pragma once

// Records the calls of many threads, with no lock for a call:
//
//   auto client = recorder.client();            once for each thread
//   auto call = client.invoke("read");          just before the real call
//   call.ok(store.read());                      just after it
//
// One thread uses a client at a time. Its calls may overlap, and may be completed from any thread.
// The recorder must outlive its clients and their calls.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <plumbline/detail/journal.hpp>
#include <plumbline/detail/typed_history.hpp>
#include <plumbline/history.hpp>

namespace plumbline {

/// Stands for a call in flight. One that is dropped without an answer is indeterminate. A second
/// completion throws Refusal.
class PendingCall {
 public:
  PendingCall(PendingCall&& other) noexcept
      : slot_(std::exchange(other.slot_, nullptr)),
        tickets_(other.tickets_),
        invoked_(other.invoked_) {}
  PendingCall& operator=(PendingCall&& other) noexcept {
    if (this == &other) return *this;
    drop();
    slot_ = std::exchange(other.slot_, nullptr);
    tickets_ = other.tickets_;
    invoked_ = other.invoked_;
    return *this;
  }
  ~PendingCall() { drop(); }

  /// The call is known to have had no effect, and showed nothing. A timeout is not a failure.
  void failed() { finish(pending(), Status::failed); }
  /// The call may take effect at any later time, or never.
  void indeterminate() { finish(pending(), Status::unanswered); }

  /// Returns when the call began. No other event of the recorder has this instant.
  [[nodiscard]] Instant invoked() const { return invoked_; }

 protected:
  PendingCall(typed::Stamps* slot, const typed::Log& log)
      : slot_(slot), tickets_(&log.tickets()), invoked_(slot->invoked) {}

  [[nodiscard]] typed::Stamps& pending() const {
    if (slot_ == nullptr) refuse_second_completion();
    return *slot_;
  }
  void finish(typed::Stamps& slot, Status status) noexcept {
    slot.status = status;
    slot.returned.store(tickets_->draw(), std::memory_order_release);
    slot_ = nullptr;
  }

 private:
  [[noreturn]] static void refuse_second_completion();
  void drop() noexcept {
    if (slot_ != nullptr) finish(*slot_, Status::unanswered);
  }

  typed::Stamps* slot_;
  typed::Tickets* tickets_;
  Instant invoked_;
};

/// Holds what an ESS operation may have from its start. A null value is left out.
struct EssRequest {
  std::optional<Instant> retry_of;  ///< invoked() of the earlier attempt
  Value decision_time;              ///< a string
  Value arranged;                   ///< an array of strings
};

/// Holds what an ESS operation may bring back besides its outcome.
struct EssReply {
  std::optional<std::string> subject;  ///< replaces the key, as when a creation names its identity
  Value rows;                          ///< an array of strings
  Value events;                        ///< an array of objects
};

/// Records calls for a built-in model or an ESS specification. It is safe from many threads.
class Recorder {
 public:
  class Client;

  class Pending : public PendingCall {
   public:
    /// The call took effect. As in Jepsen, the completion of a write repeats its input.
    void ok();
    /// The call took effect, and gave this answer or ESS outcome.
    void ok(Value output);
    void ok(Value outcome, EssReply reply);

   private:
    friend Client;
    Pending(typed::Stamps* slot, const typed::Log& log) : PendingCall(slot, log) {}
  };

  class Client {
   public:
    Client(Client&&) = default;
    Client& operator=(Client&&) = default;

    /// Records that a call begins. Calls with different keys act on different objects. For ESS, the
    /// key is the subject.
    [[nodiscard]] Pending invoke(std::string_view operation, Value input = {},
                                 std::optional<Value> key = std::nullopt);
    [[nodiscard]] Pending invoke(std::string_view command, Value input,
                                 std::optional<Value> subject, EssRequest request);

   private:
    friend Recorder;
    explicit Client(std::shared_ptr<typed::Log> log) : log_(std::move(log)) {}
    std::shared_ptr<typed::Log> log_;
  };

  Recorder();

  /// Returns a new client. Its number is a label for reports; by default they count from 0.
  Client client(std::optional<std::int64_t> number = std::nullopt) {
    return Client(journal_.open(number));
  }
  /// Notes a fault for the page to draw; it plays no part in the verdict.
  void nemesis(std::string operation, Value value = {}) {
    journal_.add_fault(std::move(operation), std::move(value));
  }

  /// Returns the calls so far, in order of invocation. Clients may still be running or stuck: their
  /// calls in flight are unanswered. save_history() writes it for `plumbline check --model`.
  /// Throws Refusal once a LiveCheck has been attached, since that frees calls.
  [[nodiscard]] History history() const;
  /// Returns the same as an ess-history document, for `plumbline check --path`. Failed calls are
  /// left out, as is a null input. Throws Refusal for a call that the format cannot hold.
  [[nodiscard]] History ess_history(std::string spec_digest, std::uint64_t seed = 0) const;

 private:
  friend class LiveCheck;
  typed::Journal journal_;
};

/// Records calls with a model's own types, which must be copyable. Members are as in Recorder.
template <class Input, class Output>
class TypedRecorder {
  struct Slot : typed::Stamps {
    Input input;
    std::optional<Output> output{};
  };

 public:
  class Client;

  class Pending : public PendingCall {
   public:
    void ok(Output output) {
      auto& slot = static_cast<Slot&>(pending());
      slot.output.emplace(std::move(output));
      finish(slot, Status::ok);
    }

   private:
    friend Client;
    Pending(typed::Stamps* slot, const typed::Log& log) : PendingCall(slot, log) {}
  };

  class Client {
   public:
    Client(Client&&) noexcept = default;
    Client& operator=(Client&&) noexcept = default;

    [[nodiscard]] Pending invoke(Input input) {
      return {log_->append<Slot>(std::move(input)), *log_};
    }

   private:
    friend TypedRecorder;
    explicit Client(std::shared_ptr<typed::Log> log) : log_(std::move(log)) {}
    std::shared_ptr<typed::Log> log_;
  };

  Client client(std::optional<std::int64_t> number = std::nullopt) {
    return Client(journal_.open(number));
  }
  void nemesis(std::string operation, Value value = {}) {
    journal_.add_fault(std::move(operation), std::move(value));
  }

  [[nodiscard]] TypedHistory<Input, Output> history() const {
    const typed::Snapshot taken = journal_.snapshot();
    TypedHistory<Input, Output> calls;
    for (const typed::SnapshotCall& seen : taken.calls) {
      const auto& slot = static_cast<const Slot&>(*seen.slot);
      if (seen.status == Status::ok) {
        calls.add(seen.client, slot.input, *slot.output, {slot.invoked, seen.returned});
      } else if (seen.status == Status::failed) {
        calls.add_failed(seen.client, slot.input, {slot.invoked, seen.returned});
      } else {
        calls.add_indeterminate(seen.client, slot.input, slot.invoked, seen.returned);
      }
    }
    for (const typed::Fault& fault : taken.faults) {
      calls.nemesis(fault.operation, fault.value, fault.at);
    }
    return calls;
  }

 private:
  friend class LiveCheck;
  typed::Journal journal_{typed::SlotType::of<Slot>()};
};

/// Names the recorder for a model's own Input and Output.
template <class M>
using RecorderOf = TypedRecorder<typename M::Input, typename M::Output>;

}  // namespace plumbline
