// Kernels of a user's own, for --kernel LIBRARY:SYMBOL.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

bool on_second_rank() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  return rank != nullptr && std::string_view(rank) == "1";
}

[[gnu::noinline]] void descend(std::size_t depth) {  // NOLINT(misc-no-recursion)
  std::array<volatile char, 1024> frame{};
  if (depth > 0) descend(depth - 1);
  frame[0] = frame[1];
}

}  // namespace

extern "C" {

void* good(void* to, const void* from, std::size_t bytes) { return std::memcpy(to, from, bytes); }

void* skips_a_byte(void* to, const void* from, std::size_t bytes) { return std::memcpy(to, from, bytes - 1); }

void* overruns(void* to, const void* from, std::size_t bytes) {
  static_cast<char*>(to)[bytes] = 1;
  return good(to, from, bytes);
}

void* crashes(void* to, const void* /*from*/, std::size_t /*bytes*/) {
  std::raise(SIGSEGV);
  return to;
}

void* aborts(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { std::abort(); }

void* exits(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { std::exit(0); }

// On a worker, if there is one, and otherwise on the main thread.
void* overflows_its_stack(void* to, const void* from, std::size_t bytes) {
  if (std::getenv("ON_A_WORKER") == nullptr || gettid() != getpid()) descend(std::size_t{1} << 40);
  return good(to, from, bytes);
}

void* wrong_on_second_rank(void* to, const void* from, std::size_t bytes) {
  return on_second_rank() ? skips_a_byte(to, from, bytes) : good(to, from, bytes);
}

// Right at first, so that a case fails in a later repetition only.
void* wrong_later(void* to, const void* from, std::size_t bytes) {
  static int calls = 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  return ++calls > 20 ? skips_a_byte(to, from, bytes) : good(to, from, bytes);
}
}
