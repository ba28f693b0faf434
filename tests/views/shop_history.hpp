#pragma once

// Hands the calls of the plain shop to the checker.

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "plain_shop.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {

/// The benchmark's shop, with more text at the end of its list of views.
inline ess::Specification shop_plus(const std::string& more = "") {
  const auto text = [](const char* file) {
    return file_text(source_path(std::string("bench/workloads/shop/") + file));
  };
  return ess::Specification::parse(text("system.yaml") + text("stock.yaml") + more);
}

inline ShopCalls without_inputs(ShopCalls calls) {
  for (ShopCall& call : calls) call.input = {};
  return calls;
}

inline std::string shop_document(const ess::Specification& shop, const ShopCalls& calls) {
  Value operations = Value::array();
  for (const ShopCall& call : calls) {
    const std::size_t number = operations.items().size();
    const Instant invoked = call.invoked < 0 ? 10 * static_cast<Instant>(number) : call.invoked;
    Value operation =
        Value::object({{"operation_id", fmt::format("00000000-0000-4000-8000-{:012}", number)},
                       {"client", call.client},
                       {"command", "shop.stock." + call.name},
                       {"subject_key", call.subject},
                       {"invoked_at", invoked},
                       {"completion", call.outcome.empty() ? "Indeterminate" : "Returned"}});
    if (!call.outcome.empty()) {
      operation.put("returned_at", std::max(call.returned, invoked + 1));
      operation.put("outcome", call.outcome);
    }
    if (call.outcome == "read")
      operation.put("rows", Value::array({call.rows.begin(), call.rows.end()}));
    if (!call.input.is_null()) operation.put("input", call.input);
    operations.push(operation);
  }
  return to_json(Value::object({{"format", "ess-history/3"},
                                {"history_id", "00000000-0000-4000-8000-000000000000"},
                                {"spec_digest", shop.digest()},
                                {"seed", 0},
                                {"clients", 3},
                                {"operations", operations}}));
}

inline Result check_shop(const ess::Specification& shop, const ShopCalls& calls,
                         const ess::CheckOptions& options = {.settle = 0}) {
  return check(*ess::make_checker(shop, options), parse_history(shop_document(shop, calls)),
               {.shrink = false});
}

}  // namespace plumbline::testing
