#pragma once

// Joins each request of a log to the response with its id, in whatever order or files they come.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "import/log_record.hpp"

namespace plumbline::importing {

class Exchanges {
 public:
  /// Is told of a line that cannot be joined, and must throw.
  using Refuse = std::function<void(const LogLine& line, const std::string& fault)>;
  explicit Exchanges(Refuse refuse) : refuse_(std::move(refuse)) {}

  /// Takes a request, which may be an ignored one.
  void add_request(const LogLine& request);
  /// Takes a response, as it reads for each variant of the adapter.
  void add_response(std::span<const LogLine> readings);
  /// The calls, in the order of their requests. A request with no response is unanswered.
  std::vector<LogLine> finish();
  [[nodiscard]] std::size_t bytes() const;

 private:
  void join(LogLine& request, std::span<const LogLine> readings) const;

  Refuse refuse_;
  std::vector<LogLine> calls_;
  boost::unordered_flat_map<ValueId, std::size_t> call_named_;
  /// The responses that came before their requests.
  boost::unordered_flat_map<ValueId, std::vector<LogLine>> early_;
  std::size_t early_lines_ = 0;
};

}  // namespace plumbline::importing
