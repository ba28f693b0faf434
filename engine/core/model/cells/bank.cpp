// Jepsen's bank. `transfer {from, to, amount}` moves money, and `read` answers every balance.

#include <algorithm>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "live/carried_cells.hpp"
#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {
namespace {

constexpr std::string_view transfer_form =
    "{from account, to account, amount n}, with n at least 0";
constexpr std::string_view balances_form = "a map from each account to its balance, or a list";

class Bank final : public CellBuiltin {
 public:
  Bank(const Definition& definition, const History& history, const Value& initial)
      : CellBuiltin(definition, history, initial), overdraft_(definition.name != "bank") {
    for (const Member& member : initial.members()) {
      const ValueId number = spelled_integer(member.name);
      first_.resize(accounts_.size() + 1);
      first_[open(number != absent ? number : adopt(member.name))] = member.value.integer();
    }
    for (CallId call = 0; call < history.size(); ++call) {
      const CallValues asked = request(call);
      if (history.status[call] == Status::failed) continue;
      if (asked.verb != Verb::read) {
        const auto [from, to, amount] = fields(call, asked.input, transfer_, transfer_form);
        if (from <= null_id || to <= null_id) refuse(call, asked.input, transfer_form);
        open(from);
        open(to);
      } else if (asked.output != absent) {
        for_each_balance(call, asked.output, [&](ValueId account, ValueId) { open(account); });
      }
    }
    first_.resize(accounts_.size());
  }

  [[nodiscard]] std::string initial() const override {
    return initial_state().is_null() ? "unknown balances" : CellBuiltin::initial();
  }

  /// A read speaks of every account. So it must be held to those that only dropped calls named, and
  /// a dropped one would have shown the unknown balance of an account that is named only now.
  void resume(const live::Starts& starts) override {
    std::vector<std::size_t> carried(starts.subjects.size());
    for (std::size_t p = 0; p < carried.size(); ++p) {
      const live::CarriedCells* cells =
          live::carried_cells(starts.past.find(starts.subjects.keys[p]));
      if (cells == nullptr) carried[p] = ~std::size_t{0};
      if (cells == nullptr || cells->families().empty()) continue;
      const live::CarriedFamily& balances = cells->families().front();
      for (const auto& [account, held] : balances.cells) open(static_cast<ValueId>(account));
      carried[p] = balances.cells.size();
      if (!balances.complete) starts.miss(starts.subjects[p].front());
    }
    first_.resize(accounts_.size());
    for (std::size_t p = 0; p < carried.size() && initial_state().is_null(); ++p) {
      if (carried[p] < accounts_.size()) starts.miss(starts.subjects[p].front());
    }
  }

 private:
  [[nodiscard]] Value state_from(const Value& families) const override {
    return families["balance"];
  }

  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    if (asked.verb == Verb::read) return asked.output == absent ? true : read(cells, call, asked);
    const auto [from, to, how_much] = fields(call, asked.input, transfer_, transfer_form);
    const std::int64_t amount = integer(call, how_much, asked.input, transfer_form);
    if (amount < 0) refuse(call, asked.input, transfer_form);

    const auto source = balance_(accounts_[numbers_.at(from)]);
    const auto target = balance_(accounts_[numbers_.at(to)]);
    if (!overdraft_ && cells.get(source) < amount) {
      return illegal("overdraws its account (to allow that, use --model bank-overdraft)");
    }
    // Unknown balances started at 0 or above too.
    if (!overdraft_ && initial_state().is_null() && cells.get(target) < 0) return false;
    cells.set(source, cells.get(source) - amount);
    cells.set(target, cells.get(target) + amount);
    return true;
  }

  /// An account that a read leaves out, or gives as nil, holds nothing.
  Legal read(Cells& cells, CallId call, CallValues asked) const {
    boost::container::small_vector<bool, 64> listed(accounts_.size());
    bool negative = false;
    for_each_balance(call, asked.output, [&](ValueId account, ValueId given) {
      const std::int64_t seen =
          given == null_id ? 0 : integer(call, given, asked.output, balances_form);
      const std::size_t number = numbers_.at(account);
      cells.expect(balance_(accounts_[number]), seen);
      listed[number] = true;
      negative |= seen < 0;
    });
    for (std::size_t number = 0; number < accounts_.size(); ++number) {
      if (!listed[number]) cells.expect(balance_(accounts_[number]), 0);
    }
    if (!negative || overdraft_) return true;
    return illegal("shows a negative balance (to allow that, use --model bank-overdraft)");
  }

  template <class Visit>
  void for_each_balance(CallId call, ValueId answer, Visit visit) const {
    const bool named = is_map(answer);
    const auto items = named ? pool().items(answer) : list(call, answer, answer, balances_form);
    for (ValueId at = 0; at < items.size(); at += named ? 2 : 1) {
      visit(named ? items[at] : small_integers + at, items[named ? at + 1 : at]);
    }
  }

  /// Numbers an account. JSON can only name the account 0 as "0", so those are one.
  std::size_t open(ValueId spelled) {
    if (const auto known = numbers_.find(spelled); known != numbers_.end()) return known->second;
    const std::string text = cells::key_text(value(spelled));
    const auto [named, is_new] = by_text_.try_emplace(text, accounts_.size());
    const ValueId number = spelled_integer(text);
    if (is_new) accounts_.push_back(Pooled{number != absent ? number : spelled});
    numbers_[static_cast<ValueId>(accounts_[named->second])] = named->second;
    return numbers_[spelled] = named->second;
  }

  bool overdraft_;
  Names<3> transfer_{pool(), {"from", "to", "amount"}};
  std::vector<Pooled> accounts_;
  std::vector<std::int64_t> first_;
  boost::unordered_flat_map<ValueId, std::size_t> numbers_;
  boost::unordered_flat_map<std::string, std::size_t> by_text_;

  Table<Pooled, std::int64_t> balance_{
      "balance", [this](Pooled account) {
        const std::int64_t given = first_[numbers_.at(static_cast<ValueId>(account))];
        return initial_state().is_null() ? std::nullopt : std::optional(given);
      }};
};

constexpr Operation bank_operations[] = {
    {"transfer", Verb::write, ValueShape::any, ValueShape::success},
    {"read", Verb::read, ValueShape::ignored, ValueShape::any},
};

constexpr Definition bank_named(std::string_view name) {
  return {
      .name = name,
      .operations = bank_operations,
      .usual_initial = [] { return Value(); },
      .is_state =
          [](const Value& state) {
            return state.is(Value::Type::object) &&
                   std::ranges::all_of(state.members(), [](const Member& member) {
                     return member.value.is(Value::Type::integer);
                   });
          },
      .state_form = R"(an object of whole balances, such as {"0": 10, "1": 10})",
      .bind = bind_as<Bank>,
  };
}

}  // namespace

constinit const Definition bank_definition = bank_named("bank");
constinit const Definition bank_overdraft_definition = bank_named("bank-overdraft");

}  // namespace plumbline::builtin
