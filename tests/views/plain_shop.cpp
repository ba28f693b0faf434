#include "plain_shop.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace plumbline::testing {

const char* const more_views = R"(
  - name: shop.stock.Actives
    source: shop.stock.Customer
    consistency: eventual
    filter: state == Active
    fields: [{name: customer_id, type: shop.stock.CustomerId}]
  - name: shop.stock.LaggingOrders
    source: shop.stock.Order
    consistency: eventual
    filter: state == Placed
    fields: [{name: order_id, type: shop.stock.OrderId}]
  - name: shop.stock.OrdersOf
    source: shop.stock.Order
    consistency: read_your_writes
    params: [{name: who, type: Optional<shop.stock.CustomerId>}, {name: least, type: Integer}]
    filter: [state == Placed, total >= param.least, {any: [not defined(param.who), customer_id == param.who]}]
    fields: [{name: order_id, type: shop.stock.OrderId}]
)";

namespace {

struct PlainRow {
  std::string state;
  std::string customer;
  std::int64_t number = 0;  ///< an order's total, or a product's stock
  auto operator<=>(const PlainRow&) const = default;
};
using PlainRows = std::map<std::string, PlainRow>;

/// All that a command depends on: the row that it addresses or would make, and its input.
struct Arguments {
  std::string row;
  std::string customer;
  std::int64_t number = 0;
};

bool is_eventual(const ShopCall& call) {
  return call.name == "Catalogue" || call.name == "Actives" || call.name == "LaggingOrders";
}
bool is_read(const ShopCall& call) {
  return call.name == "OpenOrders" || call.name == "OrdersOf" || call.name == "InStock" ||
         is_eventual(call);
}
bool generates(const std::string& name) { return name == "Register" || name == "PlaceOrder"; }
bool has_customer(const std::string& name) { return name == "PlaceOrder" || name == "CancelAll"; }

char kind_of_row(const std::string& name) {
  if (name == "Register" || name == "Actives" || name.ends_with("lock")) return 'c';
  return name == "Pay" || name.starts_with("Cancel") || name.find("Order") != std::string::npos
             ? 'o'
             : 'p';
}

const char* number_field(const std::string& name) {
  return name == "Pay"          ? "amount"
         : name == "PlaceOrder" ? "total"
         : name == "AddProduct" ? "on_hand"
                                : nullptr;
}

/// Returns the outcome, or nothing if the call would generate an identity that is taken.
std::string serve(PlainRows& rows, const std::string& name, const Arguments& given) {
  const auto create = [&](const PlainRow& row, const char* outcome, const char* otherwise) {
    return rows.emplace(given.row, row).second ? outcome : otherwise;
  };
  if (name == "Register") return create({"Active"}, "registered", "");
  if (name == "AddProduct") return create({"Listed", "", given.number}, "added", "duplicate");
  if (name == "PlaceOrder") {
    if (!rows.contains(given.customer)) return "no-customer";
    if (rows[given.customer].state == "Blocked") return "blocked";
    return create({"Placed", given.customer, given.number}, "placed", "");
  }
  if (name == "CancelAll") {
    for (auto& [key, row] : rows) {
      if (row.state == "Placed" && row.customer == given.customer) row.state = "Cancelled";
    }
    return "done";
  }
  if (!rows.contains(given.row)) return "not-found";
  PlainRow& row = rows[given.row];
  const auto move = [&](const char* from, const char* to, const char* outcome) {
    if (row.state != from) return "wrong-state";
    row.state = to;
    return outcome;
  };
  if (name == "Block") return move("Active", "Blocked", "done");
  if (name == "Unblock") return move("Blocked", "Active", "done");
  if (name == "Discontinue") return move("Listed", "Discontinued", "done");
  if (name == "Cancel") return move("Placed", "Cancelled", "done");
  if (name == "Pay")
    return row.number > given.number ? "too-little" : move("Placed", "Paid", "paid");
  if (name == "Restock" && row.state == "Discontinued") return "discontinued";
  if (name == "Pick" && row.number < 1) return "sold-out";
  row.number += name == "Pick" ? -1 : 1;
  return name == "Pick" ? "picked" : "restocked";
}

/// For a read whose parameters were not recorded, whether some parameters show the row.
bool shows(const PlainRows& rows, const ShopCall& read, const std::string& key) {
  const auto found = rows.find(key);
  if (found == rows.end() || key[0] != kind_of_row(read.name)) return false;
  const PlainRow& row = found->second;
  if (read.name == "InStock") return row.number > 0;
  if (read.name == "Catalogue") return row.state == "Listed";
  if (read.name == "Actives") return row.state == "Active";
  const Value& who = read.input["who"];
  return row.state == "Placed" && (who.is_null() || who.text() == row.customer) &&
         row.number >= read.input["least"].integer();
}

class ShopSearch {
 public:
  ShopSearch(const ShopCalls& calls, bool open_start) : open_start_(open_start) {
    for (const ShopCall& call : calls) {
      if (!is_read(call)) commands_.push_back(&call);
      for (const std::string& row : call.rows) names_.insert(row);
      names_.insert({call.subject, call.input["customer_id"].text(), call.input["who"].text()});
      if (call.name == "Pick") ++most_stock_;
    }
    names_.erase("");
    rows = names_;
    if (open_start) std::erase_if(rows, [&](const std::string& row) { return !is_named(row); });
    // Calls without inputs may need a customer who is blocked, and one who is not.
    const auto lacks_input = [](const ShopCall* call) { return call->input.is_null(); };
    names_.insert("c-other");
    if (std::ranges::any_of(commands_, lacks_input)) names_.insert("c-another");
    for (const std::string& name : names_) {
      if (open_start) add_starts_of(name);
    }
    names_.insert({"c-nobody", "o-other"});
  }

  /// Whether some order explains the commands, and what the read says of the row if there is one.
  bool explains(const ShopCall* read = nullptr, const std::string& row = "") {
    read_ = read;
    row_ = row;
    seen_.clear();
    // A view may lag behind an open start, when any row that is not made later held anything.
    const bool was_read = read == nullptr || (open_start_ && !has_converged() && !is_made(row));
    return std::ranges::any_of(starts_, [&](const PlainRows& start) {
      return extend(0, start, was_read) || extend(0, start, read == nullptr);
    });
  }

  std::set<std::string> rows;  ///< those of which reads are judged

 private:
  [[nodiscard]] std::vector<std::string> names_of(char kind) const {
    std::vector<std::string> names(names_.begin(), names_.end());
    std::erase_if(names, [&](const std::string& name) { return name[0] != kind; });
    return names;
  }

  [[nodiscard]] bool is_named(const std::string& row) const {
    return std::ranges::count(commands_, row, &ShopCall::subject) > 0;
  }

  [[nodiscard]] bool is_made(const std::string& row) const {
    return std::ranges::any_of(commands_, [&](const ShopCall* call) {
      return call->subject == row && (generates(call->name) || call->outcome == "added");
    });
  }

  void add_starts_of(const std::string& name) {
    if (is_made(name) || (name[0] != 'c' && !is_named(name))) return;
    std::vector<PlainRow> states;
    if (name[0] == 'c') states = {{"Active"}, {"Blocked"}};
    for (int number = 0; name[0] == 'p' && number <= most_stock_; ++number)
      states.insert(states.end(), {{"Listed", "", number}, {"Discontinued", "", number}});
    for (int total = 0; name[0] == 'o' && total <= 3; ++total) {
      states.push_back({"Paid", "", total});
      for (const std::string& customer : names_of('c'))
        states.push_back({"Placed", customer, total});
    }
    for (std::size_t i = 0, count = starts_.size(); i < count; ++i) {
      for (const PlainRow& state : states) starts_.emplace_back(starts_[i])[name] = state;
    }
  }

  [[nodiscard]] std::vector<Arguments> arguments_of(const ShopCall& call) const {
    const bool recorded = !call.input.is_null();
    const char* field = number_field(call.name);
    std::vector<std::int64_t> numbers = {field != nullptr ? call.input[field].integer() : 0};
    if (field != nullptr && !recorded) {
      // Without inputs, only the stock can be told from its neighbours.
      numbers =
          call.name == "Pay" ? std::vector<std::int64_t>{-1, 3} : std::vector<std::int64_t>{1};
      for (int stock = 0; call.name == "AddProduct" && stock <= most_stock_; ++stock)
        numbers.push_back(stock);
    }
    std::vector<Arguments> all;
    for (const std::string& row : generates(call.name) && call.outcome.empty()
                                      ? names_of(kind_of_row(call.name))
                                      : std::vector{call.subject}) {
      for (const std::string& customer : has_customer(call.name) && !recorded
                                             ? names_of('c')
                                             : std::vector{call.input["customer_id"].text()}) {
        for (const std::int64_t number : numbers) all.push_back({row, customer, number});
      }
    }
    return all;
  }

  /// Whether the read must reflect a call, which took the rows from one state to another.
  [[nodiscard]] bool must_reflect(const ShopCall& call, const PlainRows& before,
                                  const PlainRows& after) const {
    if (read_ == nullptr || call.outcome.empty() || call.returned >= read_->invoked) return false;
    if (!is_eventual(*read_)) {
      return call.client == read_->client &&
             ((call.subject == row_ && row_[0] == kind_of_row(read_->name)) ||
              (!is_partial() && shows(before, *read_, row_) != shows(after, *read_, row_)));
    }
    return has_converged();
  }

  [[nodiscard]] bool has_converged() const {
    return is_eventual(*read_) && std::ranges::all_of(commands_, [&](const ShopCall* other) {
             return (other->outcome.empty() ? other->invoked : other->returned) < read_->invoked;
           });
  }

  [[nodiscard]] bool is_partial() const {
    return read_->name == "OrdersOf" && read_->input.is_null();
  }

  /// `was_read` says that the moment which the read saw has passed.
  bool extend(unsigned placed, const PlainRows& now, bool was_read) {
    if (!seen_.emplace(placed, was_read, now).second) return false;
    if (!was_read) {
      const bool listed = read_->rows.contains(row_);
      const bool agrees = shows(now, *read_, row_) == listed || (!listed && is_partial());
      if (agrees && extend(placed, now, true)) return true;
    }
    Instant deadline = never;
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      if ((placed >> i & 1) == 0 && !commands_[i]->outcome.empty())
        deadline = std::min(deadline, commands_[i]->returned);
    }
    if (deadline == never && was_read) return true;
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      const ShopCall& call = *commands_[i];
      if ((placed >> i & 1) != 0 || call.invoked > deadline) continue;
      if (!was_read && call.invoked > read_->returned) continue;
      for (const Arguments& given : arguments_of(call)) {
        PlainRows next = now;
        const std::string outcome = serve(next, call.name, given);
        if (call.outcome.empty() ? next == now : outcome != call.outcome) continue;
        if (was_read && must_reflect(call, now, next)) continue;
        if (extend(placed | 1U << i, next, was_read)) return true;
      }
    }
    return false;
  }

  bool open_start_;
  std::vector<const ShopCall*> commands_;
  std::set<std::string> names_;
  int most_stock_ = 1;  ///< more than all the calls can pick
  std::vector<PlainRows> starts_{1};
  const ShopCall* read_ = nullptr;
  std::string row_;
  std::set<std::tuple<unsigned, bool, PlainRows>> seen_;
};

Value input_of(const std::string& name, const Arguments& given) {
  Value input = Value::object();
  if (has_customer(name)) {
    input.put("customer_id", given.customer);
  } else if (name != "Register") {
    input.put(given.row[0] == 'p'   ? "sku"
              : given.row[0] == 'c' ? "customer_id"
                                    : "order_id",
              given.row);
  }
  if (const char* field = number_field(name)) input.put(field, given.number);
  return input;
}

}  // namespace

ShopCalls random_shop_run(int commands, int reads, std::mt19937& random) {
  const auto below = [&](std::size_t end) { return static_cast<int>(random() % end); };
  const auto pick = [&](const std::vector<std::string>& all) { return all[below(all.size())]; };
  // A short run is about orders or about products, and a long one about both.
  const bool orders = commands > 8 || below(3) > 0;
  const bool products = commands > 8 || !orders;
  std::vector<std::string> names;
  std::vector<std::string> views;
  if (products) {
    names = {"AddProduct", "Pick", "Pick", "Pick", "Restock", "Restock", "Discontinue"};
    views = {"InStock", "Catalogue"};
  }
  if (orders) {
    names.insert(names.begin(), {"Register", "PlaceOrder", "PlaceOrder", "PlaceOrder", "Pay", "Pay",
                                 "Cancel", "CancelAll", "CancelAll", "Block", "Unblock"});
    views.insert(views.end(), {"OpenOrders", "OrdersOf", "OrdersOf", "Actives", "LaggingOrders"});
  }
  std::map<char, int> made;
  const auto recent = [&](char kind) {
    return kind + std::to_string(std::max(0, made[kind] - 1 - below(2)));
  };
  ShopCalls calls;
  std::vector<PlainRows> states(1);
  for (int step = 0; step < commands; ++step) {
    ShopCall& call = calls.emplace_back(below(2), step < 2 ? names[step] : pick(names));
    const char kind = kind_of_row(call.name);
    const bool is_new = generates(call.name) || (call.name == "AddProduct" && below(3) > 0);
    const Arguments given{is_new ? kind + std::to_string(made[kind]) : recent(kind), recent('c'),
                          call.name == "AddProduct" ? below(3) : 1 + below(2)};
    call.input = input_of(call.name, given);
    call.invoked = 100 + 10 * step - below(15);
    call.returned = 100 + 10 * step + 1 + below(15);
    PlainRows rows = states.back();
    const bool lost = below(7) == 0;
    if (!lost || below(3) > 0) call.outcome = serve(rows, call.name, given);
    const bool makes = rows.size() > states.back().size();
    made[kind] += makes ? 1 : 0;
    states.push_back(rows);
    if (lost) call.outcome.clear();
    if (generates(call.name) ? makes && !lost : call.name != "CancelAll") call.subject = given.row;
  }
  for (int count = 0; count < reads; ++count) {
    ShopCall& read = calls.emplace_back(below(2), pick(views), "", "read");
    if (read.name == "OrdersOf") {
      read.input = Value::object({{"least", 1 + below(2)}});
      if (below(3) > 0) read.input.put("who", recent('c'));
    }
    const int at = is_eventual(read) && below(2) == 0 ? commands + 2 : below(commands + 3);
    read.invoked = 100 + 10 * at;
    read.returned = read.invoked + 1 + below(8);
    const PlainRows& rows =
        states[std::clamp(at + 1 - (below(3) == 0 ? below(4) : 0), 0, commands)];
    for (const auto& [key, row] : rows) {
      if (shows(rows, read, key)) read.rows.insert(key);
    }
  }
  return calls;
}

void spoil(ShopCalls& calls, std::mt19937& random) {
  static const std::map<std::string, std::vector<std::string>> outcomes = {
      {"PlaceOrder", {"no-customer", "blocked"}},
      {"Pay", {"too-little", "paid", "wrong-state", "not-found"}},
      {"Cancel", {"done", "wrong-state", "not-found"}},
      {"Block", {"done", "wrong-state"}},
      {"Unblock", {"done", "wrong-state"}},
      {"Discontinue", {"done", "wrong-state"}},
      {"Restock", {"restocked", "discontinued"}},
      {"Pick", {"sold-out", "picked", "not-found"}}};
  const bool spoils_read = random() % 2 == 0 && is_read(calls.back());
  ShopCall& call = calls[spoils_read ? calls.size() - 1 : random() % calls.size()];
  if (is_read(call)) {
    const std::string row = kind_of_row(call.name) + std::to_string(random() % 2);
    if (call.rows.erase(row) == 0) call.rows.insert(row);
  } else if (!call.outcome.empty() && outcomes.contains(call.name)) {
    call.outcome = outcomes.at(call.name)[random() % outcomes.at(call.name).size()];
    if (generates(call.name)) call.subject.clear();
  }
}

bool shop_explains(const ShopCalls& calls, bool open_start) {
  ShopSearch search(calls, open_start);
  const auto is_right = [&](const ShopCall& read) {
    return !is_read(read) || read.outcome.empty() ||
           std::ranges::all_of(search.rows, [&](const std::string& row) {
             return row[0] != kind_of_row(read.name) || search.explains(&read, row);
           });
  };
  // Rows are judged apart, but one creation that never answered makes only one of them.
  const auto has_creations = [&](const char* command) {
    std::set<std::string> listed;
    for (const ShopCall& call : calls) {
      if (kind_of_row(call.name) == kind_of_row(command))
        listed.insert(call.rows.begin(), call.rows.end());
    }
    std::size_t lost = 0;
    for (const ShopCall& call : calls) {
      if (call.name != command) continue;
      listed.erase(call.subject);
      lost += call.outcome.empty() ? 1 : 0;
    }
    return open_start || listed.size() <= lost;
  };
  return has_creations("Register") && has_creations("PlaceOrder") && search.explains() &&
         std::ranges::all_of(calls, is_right);
}

}  // namespace plumbline::testing
