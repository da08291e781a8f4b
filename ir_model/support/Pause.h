#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>

namespace irscope {

/// Sleeps for that long. False if a stop request cut it short.
inline bool pauseFor(std::chrono::steady_clock::duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

} // namespace irscope
