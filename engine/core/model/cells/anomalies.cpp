#include "model/cells/anomalies.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/cells/dependencies.hpp"

namespace plumbline::builtin {
namespace {

using Transaction = Dependencies::Transaction;

/// The search for a cycle takes cubic time, and a longer one would help nobody.
constexpr std::size_t most_transactions_named = 48;

/// The anomalies that one read, or two, show by themselves.
class ReadAnomalies {
 public:
  ReadAnomalies(const Transactions& model, const Dependencies& all) : model_(model), all_(all) {}

  [[nodiscard]] std::optional<Reason> of(const Transaction& reader) const {
    for (std::size_t at = 0; at < reader.steps.size(); ++at) {
      const TxnStep read = reader.steps[at];
      if (read.writes) continue;
      std::optional<Reason> found = internal(reader, at);
      if (!found) found = bad_source(reader, read);
      if (!found) found = beside_others(reader, read);
      if (!found) continue;
      const auto colon = found->sentences.find(':') + 1;
      found->sentences.insert(
          colon, fmt::format(" {} read {} as {},", place(reader.call), all_.key_words(read.key),
                             all_.value_words(read.value)));
      return found;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string place(CallId call) const { return model_.history().place(call); }
  [[nodiscard]] std::span<const ValueId> elements(const ValueId& value) const {
    return model_.has_lists() ? model_.pool().items(value) : std::span(&value, 1);
  }

  /// A read must show its own transaction's earlier steps.
  [[nodiscard]] std::optional<Reason> internal(const Transaction& reader, std::size_t at) const {
    const TxnStep read = reader.steps[at];
    std::vector<ValueId> known;
    bool whole = false;
    for (const TxnStep& step : std::span(reader.steps.data(), at)) {
      if (step.key != read.key) continue;
      if (step.writes && model_.has_lists()) {
        known.push_back(step.value);
      } else {
        known.assign(elements(step.value).begin(), elements(step.value).end());
        whole = true;
      }
    }
    const std::span<const ValueId> seen = elements(read.value);
    if (std::ranges::equal(whole ? seen : seen.last(std::min(seen.size(), known.size())), known)) {
      return std::nullopt;
    }
    return Reason{
        "internal, a transaction that contradicts itself: against its own earlier steps."};
  }

  [[nodiscard]] std::optional<Reason> bad_source(const Transaction& reader, TxnStep read) const {
    if (!model_.has_lists() && read.value == model_.first_value(read.key)) return std::nullopt;
    const std::span<const ValueId> seen = elements(read.value);
    for (const ValueId& value : seen) {
      const auto writers = all_.writers(read.key, value);
      const std::string words = model_.words(value);
      if (writers.empty()) {
        return Reason{fmt::format("A read of garbage: but no transaction wrote {} there.", words)};
      }
      const auto failed = [&](auto writer) {
        return model_.history().status[writer.call] == Status::failed;
      };
      if (std::ranges::all_of(writers, failed)) {
        return Reason{fmt::format("G1a, a read of a failed write: but {}, which wrote {}, failed.",
                                  place(writers[0].call), words)};
      }
      const Dependencies::Writer* sole = all_.sole_writer(read.key, value);
      if (sole == nullptr) continue;
      if (std::ranges::count(seen, value) > 1) {
        return Reason{fmt::format("duplicate-elements: with {} twice, but {} appended it once.",
                                  words, place(sole->call)),
                      sole->call};
      }
      if (&value == &seen.back() && !sole->last && sole->call != reader.call) {
        return Reason{fmt::format("G1b, a read of an intermediate write: but {} wrote {} and then "
                                  "wrote to that key again.",
                                  place(sole->call), words),
                      sole->call};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Reason> beside_others(const Transaction& reader, TxnStep read) const {
    const auto writes_key = [&](const Transaction& each) {
      return std::ranges::any_of(each.steps,
                                 [&](TxnStep step) { return step.writes && step.key == read.key; });
    };
    const std::span<const ValueId> seen = elements(read.value);
    for (const Transaction& other : all_.transactions()) {
      if (other.call == reader.call) continue;
      for (const TxnStep& step : other.steps) {
        if (step.writes || step.key != read.key || !model_.has_lists()) continue;
        const auto [mine, theirs] = std::ranges::mismatch(seen, elements(step.value));
        if (mine == seen.end() || theirs == elements(step.value).end()) continue;
        return Reason{fmt::format("incompatible-order: with {} at position {}, where {} read {}.",
                                  model_.words(*mine), mine - seen.begin(), place(other.call),
                                  model_.words(*theirs)),
                      other.call};
      }
      // A register may come back to a value that several calls write.
      const std::optional<ValueId> theirs = Dependencies::found(other, read.key);
      const std::size_t makers = all_.writers(read.key, read.value).size() +
                                 (read.value == model_.first_value(read.key) ? 1 : 0);
      if (theirs && std::ranges::equal(elements(*theirs), seen) &&
          Dependencies::found(reader, read.key) == read.value && writes_key(reader) &&
          writes_key(other) && (model_.has_lists() || makers == 1)) {
        return Reason{
            fmt::format("lost-update: as {} did, and both went on to write it.", place(other.call)),
            other.call};
      }
    }
    return std::nullopt;
  }

  const Transactions& model_;
  const Dependencies& all_;
};

}  // namespace

std::optional<Reason> name_anomaly(const Transactions& model, std::span<const Entry> entries,
                                   CallId failing) {
  if (entries.size() > most_transactions_named) return std::nullopt;
  const Dependencies all(model, entries);
  const ReadAnomalies reads(model, all);
  for (const bool is_failing : {true, false}) {
    for (const Transaction& reader : all.transactions().first(entries.size())) {
      if ((reader.call == failing) != is_failing) continue;
      if (std::optional<Reason> found = reads.of(reader)) return found;
    }
  }
  return all.cycle(failing);
}

}  // namespace plumbline::builtin
