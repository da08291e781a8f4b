#include "ir_model/input/Open.h"

#include "ir_model/input/FileReader.h"
#include "ir_model/input/Folder.h"
#include "ir_model/support/Memory.h"
#include "ir_model/support/Pause.h"
#include "ir_model/trace/LogTrace.h"

#include <filesystem>
#include <future>

namespace irscope {
namespace {

using Clock = std::chrono::steady_clock;
using ProgressHandler = std::function<void(const OpenProgress&)>;

constexpr std::chrono::milliseconds firstNewsDelay(20);
constexpr std::chrono::milliseconds newsInterval(100);
constexpr std::chrono::milliseconds followInterval(250);

/// The trace of a file that holds what a compiler said, but no IR.
class MessagesTrace final : public Trace {
public:
  MessagesTrace(std::string name, std::vector<Notice> notices)
      : m_name(std::move(name)), m_notices(std::move(notices)) {}

  std::string name() const override { return m_name; }
  std::uint32_t stepCount() const override { return 0; }
  Step step(StepId) const override { return {}; }
  std::vector<Notice> notices() const override { return m_notices; }
  llvm::Expected<SourceTextPtr> text(StepId, Side) const override {
    return failure("{0} holds no IR; run the compiler with -mlir-print-ir-after-all to log some", m_name);
  }

private:
  std::string m_name;
  std::vector<Notice> m_notices;
};

/// Drives the reading of one path. Without a handler it stops at the end of what is there.
class Loader {
public:
  Loader(std::string path, const OpenOptions& options, std::stop_token stop, ProgressHandler onProgress)
      : m_path(std::move(path)), m_options(options), m_stop(std::move(stop)), m_onProgress(std::move(onProgress)) {}

  llvm::Expected<FollowEnd> run() {
    if (!m_options.inputPath.empty()) {
      llvm::Expected<TracePtr> input = openTrace(m_options.inputPath, {.convertBytecode = m_options.convertBytecode});
      if (!input) return input.takeError();
      if (llvm::Error error = (*input)->text(StepId::Input, Side::After).moveInto(m_input)) return error;
    }
    std::error_code ignored;
    const bool isFolder = std::filesystem::is_directory(m_path, ignored) && m_path != "-";
    return withinMemory(m_path, [&] { return isFolder ? readFolder() : readFile(); });
  }

  const TracePtr& trace() const { return m_trace; }

private:
  llvm::Expected<FollowEnd> readFile() {
    llvm::Expected<FileReader> reader = FileReader::open(m_path, m_options, m_stop, m_spool, true);
    if (!reader) return m_stop.stop_requested() ? stopped(reader.takeError()) : reader.takeError();
    bool hasNews = true; // Since the end was last reached.
    bool hasUnpublished = false;
    while (!m_stop.stop_requested()) {
      llvm::Expected<bool> gotBytes = reader->readBlock();
      if (!gotBytes) return m_stop.stop_requested() ? stopped(gotBytes.takeError()) : gotBytes.takeError();
      // A file that was shown as plain IR cannot grow in place.
      if (*gotBytes && m_isPlainIr) return FollowEnd::Replaced;
      if (m_options.onRead) m_options.onRead(reader->source().fractionRead());
      hasNews |= *gotBytes;
      hasUnpublished |= *gotBytes;
      if (*gotBytes || !reader->isAtEnd()) {
        if (isNewsDue() && std::exchange(hasUnpublished, false))
          publishMeanwhile(reader->source().name(), reader->intake().finishedDumps(), reader->source().fractionRead());
        continue;
      }
      if (m_stop.stop_requested()) break;
      if (hasNews)
        if (llvm::Error error = publishAll(*reader)) return error;
      hasNews = false;
      if (!m_onProgress || reader->isExhausted()) return FollowEnd::Complete;
      pauseFor(std::max<Clock::duration>(m_nextNews - Clock::now(), followInterval), m_stop);
      if (reader->source().wasReplaced()) return FollowEnd::Replaced;
    }
    return FollowEnd::Stopped;
  }

  llvm::Expected<FollowEnd> readFolder() {
    llvm::Expected<std::vector<DumpFile>> files = listDumpFiles(m_path);
    if (!files) return files.takeError();
    ScannedLog log;
    std::vector<Notice> notices;
    for (const auto [position, file] : llvm::enumerate(*files)) {
      if (m_stop.stop_requested()) return FollowEnd::Stopped;
      if (llvm::Error error = addFile(file, log))
        notices.push_back({Severity::Warning, "Left out: " + llvm::toString(std::move(error))});
      const double fraction = static_cast<double>(position) / static_cast<double>(files->size());
      if (m_options.onRead) m_options.onRead(fraction);
      if (m_onProgress && isNewsDue()) publish(m_path, log, notices, fraction, false);
    }
    if (log.dumps.empty() && !notices.empty())
      return failure("{0} holds no dump that can be read. {1}", m_path, notices[0].message);
    publish(m_path, log, notices, 1, true);
    return FollowEnd::Complete;
  }

  llvm::Error addFile(const DumpFile& file, ScannedLog& log) {
    llvm::Expected<FileReader> reader = FileReader::open(file.path, m_options, m_stop, m_spool, false);
    if (!reader) return reader.takeError();
    for (bool more = true; more;)
      if (llvm::Error error = reader->readBlock().moveInto(more)) return error;
    llvm::Expected<Intake::Contents> contents = reader->intake().contentsSoFar();
    if (!contents) return contents.takeError();
    llvm::append_range(log.dumps, contents->log.dumps);
    if (!contents->log.dumps.empty()) return llvm::Error::success();

    llvm::Expected<DumpPtr> dump = reader->asOneDump(contents->size, file.stage);
    if (!dump) return dump.takeError();
    log.dumps.push_back(std::move(*dump));
    return llvm::Error::success();
  }

  llvm::Error publishAll(FileReader& reader) {
    finishPublishing();
    llvm::Expected<Intake::Contents> contents = reader.intake().contentsSoFar();
    if (!contents) return contents.takeError();
    if (!contents->log.dumps.empty()) {
      publish(reader.source().name(), contents->log, reader.notices(), 1, true);
      return llvm::Error::success();
    }
    llvm::Expected<PlainIr> ir = reader.plainIr(contents->size);
    if (!ir) return ir.takeError();
    m_isPlainIr = true;
    m_trace = ir->text ? traceOfText(ir->text, ir->notices)
                       : std::make_shared<MessagesTrace>(reader.source().name(), ir->notices);
    if (m_onProgress) m_onProgress({m_trace, 1, true});
    return llvm::Error::success();
  }

  /// Comparing dumps can cost as much as finding them, so it goes on beside the reading.
  void publishMeanwhile(std::string name, ScannedLog log, double fraction) {
    m_publishing = std::async(std::launch::async, [this, name = std::move(name), log = std::move(log), fraction] {
      publish(name, log, {}, fraction, false);
    });
  }

  void finishPublishing() {
    if (m_publishing.valid()) m_publishing.get();
  }

  void publish(const std::string& name, const ScannedLog& log, std::vector<Notice> notices, double fraction,
               bool caughtUp) {
    const Clock::time_point start = Clock::now();
    if (!log.dumps.empty()) {
      if (!m_log) m_log = std::make_shared<LogTrace>(name, m_input);
      m_log->update(log, std::move(notices), m_stop);
      if (m_log->stepCount() > 0 || caughtUp) m_trace = m_log;
    }
    // Each update goes over all steps; waiting in proportion keeps the whole reading linear.
    const Clock::duration pause = std::chrono::microseconds(10) * log.dumps.size();
    m_nextNews = start + std::max<Clock::duration>(m_trace ? newsInterval : firstNewsDelay, pause);
    if (m_onProgress && !m_stop.stop_requested()) m_onProgress({m_trace, fraction, caughtUp});
  }

  bool isNewsDue() const {
    if (m_publishing.valid() && m_publishing.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return false;
    return Clock::now() >= m_nextNews;
  }

  static llvm::Expected<FollowEnd> stopped(llvm::Error error) {
    llvm::consumeError(std::move(error));
    return FollowEnd::Stopped;
  }

  std::string m_path;
  const OpenOptions& m_options;
  std::stop_token m_stop;
  ProgressHandler m_onProgress;
  std::shared_ptr<Spool> m_spool = std::make_shared<Spool>();
  SourceTextPtr m_input;
  std::shared_ptr<LogTrace> m_log;
  TracePtr m_trace;
  Clock::time_point m_nextNews = Clock::now() + firstNewsDelay;
  bool m_isPlainIr = false;
  /// While it runs, only it touches m_log, m_trace and m_nextNews. Last, so that it is waited for first.
  std::future<void> m_publishing;
};

} // namespace

llvm::Expected<TracePtr> openTrace(const std::string& path, const OpenOptions& options) {
  Loader loader(path, options, {}, nullptr);
  if (llvm::Error error = loader.run().takeError()) return error;
  return loader.trace();
}

llvm::Expected<FollowEnd> followTrace(const std::string& path, const OpenOptions& options, std::stop_token stop,
                                      const ProgressHandler& onProgress) {
  return Loader(path, options, std::move(stop), onProgress).run();
}

} // namespace irscope
