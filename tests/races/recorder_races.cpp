// Built with ThreadSanitizer, which fails it on a data race in either recorder or in a live check.

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include <plumbline/live.hpp>
#include <plumbline/recorder.hpp>

namespace {

/// Clients come and go while their calls are checked and freed.
bool passes_live() {
  plumbline::Recorder recorder;
  plumbline::LiveCheck live(recorder, "register", {.window = 256});
  {
    std::vector<std::jthread> clients(3);
    for (int key = 0; std::jthread & thread : clients) {
      thread = std::jthread([&, own = key++] {
        for (int round = 0; round < 4; ++round) {
          auto client = recorder.client();
          for (int value = 0; value < 400 && !live.violated(); ++value) {
            client.invoke("write", std::to_string(value), own).ok();
            client.invoke("read", {}, own).ok(std::to_string(value));
          }
          live.catch_up();
        }
      });
    }
  }
  return live.finish().counts.ok == std::size_t{3} * 4 * 800 && live.finish();
}

}  // namespace

int main() {
  constexpr std::size_t threads = 4;
  constexpr std::size_t rounds = 2000;
  plumbline::Recorder recorder;
  plumbline::TypedRecorder<std::string, std::string> typed;
  std::atomic<std::size_t> running = threads;
  {
    std::vector<std::jthread> clients;
    clients.reserve(threads);
    for (std::size_t id = 0; id < threads; ++id) {
      clients.emplace_back([&] {
        auto client = recorder.client();
        auto typed_client = typed.client();
        // Completed by another thread, while this client goes on.
        const std::jthread callback([call = client.invoke("read")]() mutable { call.ok("late"); });
        for (std::size_t round = 0; round < rounds; ++round) {
          client.invoke("write", std::to_string(round), "key").ok("done", {.subject = "other"});
          auto call = typed_client.invoke(std::string(40, 'i'));
          if (round % 2 == 0) call.ok(std::string(40, 'o'));
          if (round % 500 == 0) recorder.nemesis("pause");
        }
        running.fetch_sub(1, std::memory_order_relaxed);
      });
    }
    while (running.load(std::memory_order_relaxed) > 0) {
      if (recorder.history().counts().failed + typed.history().counts().failed > 0) return 1;
    }
  }
  const bool whole = recorder.history().counts().ok == threads * (rounds + 1) &&
                     typed.history().counts().unanswered == threads * rounds / 2;
  return whole && passes_live() ? 0 : 1;
}
