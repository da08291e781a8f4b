#pragma once

#include <cstdint>
#include <functional>
#include <memory>

class QThreadPool;

// The window's threads. Not Qt's global pool: painting hands large fills to that one, and waits for them.
namespace irscope {

enum class Urgency : std::uint8_t {
  Awaited, ///< The user is waiting for it.
  Later,   ///< It may go through a whole log, and yields the processor to painting and to awaited work.
};

void startJob(Urgency urgency, std::function<void()> job);
/// For work that never ends by itself, and so has a pool of its own.
void startJob(QThreadPool& pool, std::function<void()> job);
/// Any thread may ask; the call comes from the event loop.
void callOnGuiThread(std::function<void()> call);

/// The same object, but whichever thread lets go of it last leaves the freeing to a job. Returning the memory of a
/// large snapshot takes longer than a frame.
template <typename T>
std::shared_ptr<T> freedByJob(std::shared_ptr<T> owner) {
  T* const object = owner.get();
  if (!object) return nullptr;
  return {object, [owner = std::move(owner)](T*) mutable { startJob(Urgency::Later, [last = std::move(owner)] {}); }};
}

bool hasRunningJobs();
/// False if jobs are still running after that time.
bool waitForJobs(int milliseconds);

} // namespace irscope
