#pragma once

#include "views/support/JobPool.h"

#include <memory>
#include <stop_token>

namespace irscope {

/// Runs work off the GUI thread; only the newest request delivers. Make it a member of the object that receives the
/// result: destroying it cancels without waiting, so work must share ownership of its inputs and never see `this`.
class LatestJob {
public:
  LatestJob() = default;
  explicit LatestJob(Urgency urgency) : m_urgency(urgency) {}
  ~LatestJob() { cancel(); }
  LatestJob(const LatestJob&) = delete;
  LatestJob& operator=(const LatestJob&) = delete;

  /// Calls `work(std::stop_token)` on a pool thread, then `deliver(result)` on the GUI thread unless cancelled.
  template <typename Work, typename Deliver>
  void start(Work work, Deliver deliver) {
    cancel();
    m_stop = std::stop_source();
    m_running = true;
    startJob(m_urgency, [this, stop = m_stop.get_token(), work, deliver]() mutable {
      if (stop.stop_requested()) return;
      auto result = freedByJob(std::make_shared<decltype(work(stop))>(work(stop)));
      if constexpr (requires { freedByJob(*result); }) *result = freedByJob(std::move(*result));
      callOnGuiThread([this, stop, result, deliver]() mutable {
        // Destruction cancels on this same thread, so `this` is alive past the check.
        if (stop.stop_requested()) return;
        m_running = false;
        deliver(std::move(*result));
      });
    });
  }

  void cancel() {
    m_stop.request_stop();
    m_running = false;
  }
  bool isRunning() const { return m_running; }

private:
  Urgency m_urgency = Urgency::Awaited;
  std::stop_source m_stop{std::nostopstate};
  bool m_running = false;
};

} // namespace irscope
