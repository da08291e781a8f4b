#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace irscope {

/// While it lives, one line on standard error says what the command is busy with, and for how long. Nothing shows for
/// short work, or unless standard error is a terminal. Print nothing meanwhile. Of several at once, one has the line.
class Activity {
public:
  /// Called from another thread, a few times a second.
  using Description = std::function<std::string()>;

  explicit Activity(std::string text);
  explicit Activity(Description describe);

  // Any thread may call these.
  void setText(std::string text);
  /// Negative if unknown.
  void setFraction(double fraction) { m_fraction = fraction; }

private:
  void keepDrawing(const std::stop_token& stop) const;

  Description m_describe;
  std::mutex m_mutex;
  std::string m_text;
  std::atomic<double> m_fraction = -1;
  std::jthread m_drawer; ///< Last, so that it ends first.
};

/// Does `work` as an Activity, and returns its result.
template <typename Work>
auto during(std::string text, Work work) {
  const Activity activity(std::move(text));
  return work();
}

} // namespace irscope
