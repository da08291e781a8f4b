#pragma once

#include <cstdint>
#include <functional>

// The window's threads. Not Qt's global pool: painting hands large fills to that one, and waits for them.
namespace irscope {

enum class Urgency : std::uint8_t {
  Awaited, ///< The user is waiting for it.
  Later,   ///< It may go through a whole log, and yields the processor to painting and to awaited work.
};

void startJob(Urgency urgency, std::function<void()> job);

bool hasRunningJobs();
/// False if jobs are still running after that time.
bool waitForJobs(int milliseconds);

} // namespace irscope
