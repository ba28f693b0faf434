// Keeps the requests of a log until its end, and fills each in from its response.

#include "import/exchanges.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::importing {

void Exchanges::add_request(const LogLine& request) {
  if (!request.has(operation_id)) refuse_(request, "the request has no `operation_id`");
  if (!call_named_.emplace(request.name, calls_.size()).second) {
    refuse_(request, "an earlier request has the same `operation_id`");
  }
  calls_.push_back(request);
  const auto response = early_.find(request.name);
  if (response == early_.end()) return;
  join(calls_.back(), response->second);
  early_lines_ -= response->second.size();
  early_.erase(response);
}

void Exchanges::add_response(std::span<const LogLine> readings) {
  const LogLine& response = readings.front();
  if (!response.has(operation_id)) refuse_(response, "the response has no `operation_id`");
  const auto request = call_named_.find(response.name);
  if (request != call_named_.end()) return join(calls_[request->second], readings);
  if (!early_.try_emplace(response.name, readings.begin(), readings.end()).second) {
    refuse_(response, "an earlier response has the same `operation_id`");
  }
  early_lines_ += readings.size();
}

void Exchanges::join(LogLine& request, std::span<const LogLine> readings) const {
  const LogLine& response = readings[request.variant];
  if (std::exchange(request.returned_line, response.line) != 0) {
    refuse_(response, "an earlier response has the same `operation_id`");
  }
  if (!request.has(subject_key)) request.subject = response.subject;
  request.returned = response.returned;
  request.status = response.status;
  request.output = response.output;
  request.rows = response.rows;
  request.found |= response.found;
}

std::vector<LogLine> Exchanges::finish() {
  const auto first = std::ranges::min_element(early_, {}, [](const auto& named) {
    return std::pair(named.second.front().file, named.second.front().line);
  });
  if (first != early_.end()) {
    refuse_(first->second.front(),
            "no request has the `operation_id` of this response; is a file or the start of the log "
            "missing?");
  }
  for (LogLine& call : calls_) {
    if (call.returned_line == 0) call.found |= set_of(completion);
  }
  return std::move(calls_);
}

std::size_t Exchanges::bytes() const {
  return (calls_.capacity() + early_lines_) * sizeof(LogLine) +
         (call_named_.bucket_count() + 2 * early_.bucket_count()) * 2 * sizeof(std::size_t);
}

}  // namespace plumbline::importing
