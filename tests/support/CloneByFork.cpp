#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

// Only in builds with ThreadSanitizer, which dies in the vfork that QProcess asks of clone().
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clone(int (*child)(void*), void* /*stack*/, int /*flags*/, void* argument, ...) noexcept {
  const pid_t process = fork();
  if (process == 0) _exit(child(argument));
  va_list rest;
  va_start(rest, argument);
  *va_arg(rest, int*) = static_cast<int>(syscall(SYS_pidfd_open, process, 0));
  va_end(rest);
  return process;
}
