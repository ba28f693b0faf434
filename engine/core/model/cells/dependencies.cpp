#include "model/cells/dependencies.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cells/words.hpp"

namespace plumbline::builtin {

Dependencies::Dependencies(const Transactions& model, std::span<const Entry> entries)
    : model_(model) {
  std::set<Pooled> keys;
  for (const Entry entry : entries) {
    transactions_.push_back({entry.call, model.steps(model.request(entry))});
    for (const TxnStep step : transactions_.back().steps) keys.insert(step.key);
  }
  for (CallId call = 0; call < model.history().size(); ++call) {
    if (entries.empty() || model.history().key[call] != model.history().key[entries[0].call])
      continue;
    const TxnSteps steps = model.steps(model.request(call));
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      if (!keys.contains(step->key)) continue;
      if (step->writes) {
        const auto rewrites = [&](TxnStep later) { return later.writes && later.key == step->key; };
        writers_[{step->key, step->value}].push_back(
            {call, std::none_of(step + 1, steps.end(), rewrites)});
      } else if (auto& longest = longest_reads_[step->key];
                 model.pool().items(step->value).size() >
                 model.pool().items(longest.second).size()) {
        longest = {call, step->value};
      }
    }
  }
  // A register's versions are ordered through the calls that wrote them.
  for (std::size_t i = 0; i < entries.size() && !model.has_lists(); ++i) {
    for (const TxnStep step : TxnSteps(transactions_[i].steps)) {
      const Writer* writer = step.writes ? nullptr : sole_writer(step.key, step.value);
      if (writer == nullptr ||
          std::ranges::count(transactions_, writer->call, &Transaction::call)) {
        continue;
      }
      TxnSteps steps = model.steps(model.request(writer->call));
      const auto is_foreign = [&](TxnStep own) { return !keys.contains(own.key); };
      steps.erase(std::remove_if(steps.begin(), steps.end(), is_foreign), steps.end());
      transactions_.push_back({writer->call, steps});
    }
  }
}

std::span<const Dependencies::Writer> Dependencies::writers(Pooled key, ValueId value) const {
  const auto known = writers_.find({key, value});
  return known == writers_.end() ? std::span<const Writer>() : known->second;
}

const Dependencies::Writer* Dependencies::sole_writer(Pooled key, ValueId value) const {
  if (!model_.has_lists() && value == model_.first_value(key)) return nullptr;
  const Writer* sole = nullptr;
  for (const Writer& writer : writers(key, value)) {
    if (model_.history().status[writer.call] == Status::failed) continue;
    if (sole != nullptr) return nullptr;
    sole = &writer;
  }
  return sole;
}

std::optional<ValueId> Dependencies::found(const Transaction& reader, Pooled key) {
  const auto first = std::ranges::find(reader.steps, key, &TxnStep::key);
  if (first == reader.steps.end() || first->writes) return std::nullopt;
  return first->value;
}

std::string Dependencies::key_words(Pooled key) const {
  return "key " + model_.words(static_cast<ValueId>(key));
}

std::string Dependencies::value_words(ValueId value) const {
  const std::span<const ValueId> items = model_.pool().items(value);
  if (!model_.has_lists() || items.size() <= cells::most_elements_shown) return model_.words(value);
  std::string words = "[...";
  for (const ValueId item : items.last(cells::most_elements_shown))
    words += " " + model_.words(item);
  return words + "]";
}

/// An edge says that one transaction must come before another, and why.
class Dependencies::Graph {
 public:
  Graph(const Dependencies& all, bool by_clock)
      : all_(all),
        model_(all.model_),
        size_(all.transactions_.size()),
        edges_(size_ * size_),
        by_clock_(by_clock) {
    const History& history = model_.history();
    for_each_pair([&](std::size_t a, std::size_t b) {
      if (by_clock && history.status[call(a)] == Status::ok &&
          history.returned[call(a)] < history.invoked[call(b)]) {
        add(a, b, Type::realtime, fmt::format("{} returned before {} began", name(a), name(b)));
      }
      for (const TxnStep write : all_.transactions_[a].steps) {
        if (!write.writes || all_.sole_writer(write.key, write.value) == nullptr) continue;
        model_.has_lists() ? link_append(a, write, b) : link_write(a, write, b);
      }
    });
    close();
    // The order of a register's versions follows from the edges so far, and gives more of them.
    for (int idle = 0; idle < 2 && !model_.has_lists() && !has_cycle(); close()) {
      const bool through_readers = idle > 0;
      added_ = false;
      for_each_pair([&](std::size_t a, std::size_t b) { order_writes(a, b, through_readers); });
      idle = added_ ? 0 : idle + 1;
    }
  }

  [[nodiscard]] std::optional<Reason> cycle(CallId failing) const {
    if (!has_cycle()) return std::nullopt;
    std::size_t first = 0;
    for (std::size_t a = 1; a < size_; ++a) {
      const auto rank = [&](std::size_t t) { return std::pair(cost(t, t), call(t) != failing); };
      if (rank(a) < rank(first)) first = a;
    }
    Reason reason;
    std::vector<std::string_view> links;
    std::map<Type, int> types;
    std::size_t at = first;
    do {
      const std::size_t next = ways_[at * size_ + first].next;
      links.push_back(edges_[at * size_ + next].why);
      ++types[edges_[at * size_ + next].type];
      if (reason.conflict == no_call && call(next) != failing) reason.conflict = call(next);
      at = next;
    } while (at != first);
    const char* const kind = types[Type::rw] > 1    ? "G2"
                             : types[Type::rw] == 1 ? "G-single"
                             : types[Type::wr] > 0  ? "G1c"
                                                    : "G0";
    reason.sentences =
        fmt::format("{}{}, a cycle of {} transactions: {}.", kind, by_clock_ ? "-realtime" : "",
                    links.size(), fmt::join(links, "; "));
    return reason;
  }

 private:
  /// Each is also the cost of its edge, so that the cycle shown is the plainest.
  enum class Type : int { ww = 10, wr = 11, rw = 30, realtime = 31, none = 1 << 20 };
  struct Edge {
    Type type = Type::none;
    std::string why;
  };
  struct Way {
    int cost;
    std::size_t next;
  };

  [[nodiscard]] CallId call(std::size_t t) const { return all_.transactions_[t].call; }
  [[nodiscard]] std::string name(std::size_t t) const { return model_.history().place(call(t)); }
  [[nodiscard]] int cost(std::size_t a, std::size_t b) const { return ways_[a * size_ + b].cost; }
  [[nodiscard]] bool reaches(std::size_t a, std::size_t b) const {
    return cost(a, b) < static_cast<int>(Type::none);
  }
  [[nodiscard]] bool has_cycle() const {
    for (std::size_t a = 0; a < size_; ++a) {
      if (reaches(a, a)) return true;
    }
    return false;
  }
  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (std::size_t a = 0; a < size_; ++a) {
      for (std::size_t b = 0; b < size_; ++b) {
        if (a != b) visit(a, b);
      }
    }
  }

  void add(std::size_t a, std::size_t b, Type type, std::string why) {
    if (a == b || edges_[a * size_ + b].type <= type) return;
    edges_[a * size_ + b] = {type, std::move(why)};
    added_ = true;
  }

  /// The cheapest ways between all pairs, by Floyd and Warshall.
  void close() {
    ways_.clear();
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      ways_.push_back({static_cast<int>(edges_[i].type), i % size_});
    }
    for (std::size_t via = 0; via < size_; ++via) {
      for (std::size_t i = 0; i < ways_.size(); ++i) {
        const int through = cost(i / size_, via) + cost(via, i % size_);
        if (through < ways_[i].cost) ways_[i] = {through, ways_[i / size_ * size_ + via].next};
      }
    }
  }

  void link_append(std::size_t a, TxnStep append, std::size_t b) {
    const std::string key = all_.key_words(append.key);
    const std::string element = model_.words(append.value);
    const auto longest = all_.longest_reads_.find(append.key);
    for (const TxnStep step : all_.transactions_[b].steps) {
      if (step.key != append.key) continue;
      if (!step.writes) {
        const bool saw = std::ranges::count(model_.pool().items(step.value), append.value) > 0;
        const bool happened = model_.history().status[call(a)] == Status::ok;
        if (saw) {
          add(a, b, Type::wr,
              fmt::format("{} appended {} to {}, and {} read that", name(a), element, key,
                          name(b)));
        } else if (happened || is_seen(append)) {
          add(b, a, Type::rw,
              fmt::format("{} read {} as {}, without the {} that {} appended", name(b), key,
                          all_.value_words(step.value), element, name(a)));
        }
      } else if (is_seen(append) && all_.sole_writer(step.key, step.value) != nullptr &&
                 (is_seen(step) || model_.history().status[call(b)] == Status::ok)) {
        const std::span<const ValueId> order = model_.pool().items(longest->second.second);
        if (std::ranges::find(order, step.value) < std::ranges::find(order, append.value)) continue;
        add(a, b, Type::ww,
            fmt::format("{} appended {} to {} before {} appended {}, as {} shows", name(a), element,
                        key, name(b), model_.words(step.value),
                        model_.history().place(longest->second.first)));
      }
    }
  }

  [[nodiscard]] bool is_seen(TxnStep append) const {
    const auto longest = all_.longest_reads_.find(append.key);
    return longest != all_.longest_reads_.end() &&
           std::ranges::count(model_.pool().items(longest->second.second), append.value) > 0;
  }

  void link_write(std::size_t a, TxnStep write, std::size_t b) {
    if (found(all_.transactions_[b], write.key) != write.value) return;
    add(a, b, Type::wr,
        fmt::format("{} wrote {} to {}, and {} read that", name(a), model_.words(write.value),
                    all_.key_words(write.key), name(b)));
  }

  /// Whether a register's transaction surely took effect.
  [[nodiscard]] bool happened(std::size_t t) const {
    bool sure = model_.history().status[call(t)] == Status::ok;
    for (std::size_t b = 0; b < size_; ++b) sure |= edges_[t * size_ + b].type <= Type::wr;
    return sure;
  }

  // `reader` found a version of a key that `writer` writes too. If that version came first, the
  // reader comes before the writer. If instead the writer comes before the reader, its write came
  // first.
  void order_writes(std::size_t reader, std::size_t writer, bool through_readers) {
    for (const TxnStep write : all_.transactions_[writer].steps) {
      const std::optional<ValueId> seen = found(all_.transactions_[reader], write.key);
      if (!write.writes || !seen || !happened(writer)) continue;
      const Writer* sole = all_.sole_writer(write.key, *seen);
      const auto source = static_cast<std::size_t>(
          std::ranges::find(all_.transactions_, sole ? sole->call : no_call, &Transaction::call) -
          all_.transactions_.begin());
      const bool first =
          *seen == model_.first_value(write.key) && all_.writers(write.key, *seen).empty();
      if (source == writer || (source == size_ && !first)) continue;
      const std::string key = all_.key_words(write.key);
      if (first || reaches(source, writer)) {
        add(reader, writer, Type::rw,
            fmt::format("{} read {} as {}, which {} replaced with {}", name(reader), key,
                        model_.words(*seen), name(writer), model_.words(write.value)));
      } else if (through_readers && reaches(writer, reader)) {
        add(writer, source, Type::ww,
            fmt::format("{} wrote {} to {} before {} wrote {}, as {} shows", name(writer),
                        model_.words(write.value), key, name(source), model_.words(*seen),
                        name(reader)));
      }
    }
  }

  const Dependencies& all_;
  const Transactions& model_;
  std::size_t size_;
  std::vector<Edge> edges_;
  std::vector<Way> ways_;
  bool by_clock_;
  bool added_ = false;
};

std::optional<Reason> Dependencies::cycle(CallId failing) const {
  const std::optional<Reason> timeless = Graph(*this, false).cycle(failing);
  return timeless ? timeless : Graph(*this, true).cycle(failing);
}

}  // namespace plumbline::builtin
