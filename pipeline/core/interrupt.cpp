#include "pipeline/core/interrupt.hpp"

#include <csignal>
#include <initializer_list>

namespace dgprobe::pipeline {
namespace {

volatile std::sig_atomic_t received_signal = 0;

}  // namespace

void defer_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { received_signal = number; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

void throw_if_interrupted() {
  if (received_signal != 0) throw Interrupted(received_signal);
}

}  // namespace dgprobe::pipeline
