#pragma once

// A Redis server on loopback, and a connection to it that gives up on a slow answer.

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <hiredis/hiredis.h>

#include "server.hpp"

class RedisConnection {
 public:
  RedisConnection(const LoopbackPort& port, std::chrono::microseconds patience)
      : port_(port.number()),
        patience_{.tv_sec = patience.count() / 1'000'000, .tv_usec = patience.count() % 1'000'000} {
  }

  /// The answer as text, or nothing if none came in time. The command may then still take effect,
  /// and the next one uses a new connection. Throws if Redis answers with an error.
  std::optional<std::string> ask(const std::vector<std::string>& words) {
    if (!context_ || context_->err != 0) {
      context_.reset(redisConnectWithTimeout("127.0.0.1", port_, patience_));
      if (!context_ || context_->err != 0) return std::nullopt;
      redisSetTimeout(context_.get(), patience_);
    }
    std::vector<const char*> texts;
    texts.reserve(words.size());
    for (const std::string& word : words) texts.push_back(word.c_str());
    const std::unique_ptr<redisReply, void (*)(void*)> reply(
        static_cast<redisReply*>(redisCommandArgv(context_.get(), static_cast<int>(texts.size()),
                                                  texts.data(), nullptr)),
        freeReplyObject);
    if (!reply) return std::nullopt;
    if (reply->type == REDIS_REPLY_ERROR) throw std::runtime_error(reply->str);
    if (reply->type == REDIS_REPLY_INTEGER) return std::to_string(reply->integer);
    return std::string(reply->str, reply->len);
  }

 private:
  int port_;
  timeval patience_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, redisFree};
};

/// It keeps nothing on disk, and is ready once it is constructed.
struct RedisServer {
  explicit RedisServer(const std::string& program) {
    process.start({program, "--bind", "127.0.0.1", "--port", std::to_string(port.number()), "--dir",
                   process.directory(), "--save", "", "--repl-diskless-sync-delay", "0"});
    await("role:master");
  }

  void follow(const RedisServer& primary) const {
    command({"REPLICAOF", "127.0.0.1", std::to_string(primary.port.number())});
    await("master_link_status:up");
  }
  /// The replica goes on answering from what it has.
  void stop_following() const { command({"REPLICAOF", "NO", "ONE"}); }

  LoopbackPort port;
  Server process;

 private:
  static constexpr std::chrono::seconds patience{30};

  void command(const std::vector<std::string>& words) const {
    if (!RedisConnection(port, patience).ask(words))
      throw std::runtime_error("Redis is not answering");
  }
  void await(const std::string& status) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    RedisConnection connection(port, patience);
    while (connection.ask({"INFO", "replication"}).value_or("").find(status) == std::string::npos) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("Redis is not up");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
};
