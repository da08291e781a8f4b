#include "app/commands/Activity.h"

#include "ir_model/support/Pause.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Process.h>

#include <cstdio>

namespace irscope {
namespace {

constexpr std::chrono::milliseconds firstDelay(400);
constexpr std::chrono::milliseconds interval(150);

std::mutex lineOwnership;

void replaceLine(std::string text) {
  // File and pass names are the user's, and must not steer the terminal.
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  // With wrapping turned off, a long text stays on the line that the next call erases.
  std::fputs(("\r\033[K\033[?7l" + text + "\033[?7h").c_str(), stderr);
}

} // namespace

Activity::Activity(std::string text)
    : Activity([this] {
        const std::lock_guard lock(m_mutex);
        return m_text;
      }) {
  setText(std::move(text));
}

Activity::Activity(Description describe) : m_describe(std::move(describe)) {
  if (llvm::sys::Process::StandardErrIsDisplayed() && llvm::sys::Process::GetEnv("TERM") != "dumb")
    m_drawer = std::jthread(std::bind_front(&Activity::keepDrawing, this));
}

void Activity::setText(std::string text) {
  const std::lock_guard lock(m_mutex);
  m_text = std::move(text);
}

void Activity::keepDrawing(const std::stop_token& stop) const {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock line(lineOwnership, std::defer_lock);
  for (auto time = firstDelay; pauseFor(time, stop); time = interval) {
    if (!line && !line.try_lock()) continue;
    std::string text = m_describe();
    if (const double fraction = m_fraction; fraction >= 0) text += llvm::formatv(", {0:P0}", fraction);
    const auto seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
    replaceLine(llvm::formatv("{0} ({1})", text, seconds));
  }
  if (line) replaceLine({});
}

} // namespace irscope
