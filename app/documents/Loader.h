#pragma once

#include "ir_model/workspace/Workspace.h"

#include <QObject>
#include <QThreadPool>

namespace irscope {

/// Reads one file, log or workspace at a time off the GUI thread, and follows a log as it grows.
class Loader : public QObject {
  Q_OBJECT

public:
  explicit Loader(QObject* parent);
  ~Loader() override;

  /// `inputPath`, if given, is what the logged run started from. What is open keeps being followed until this opens.
  void open(const QString& path, const QString& inputPath);
  /// Stops reading. The steps read so far stay.
  void cancel();

Q_SIGNALS:
  /// Once for each open() that succeeds, as soon as there is something to show.
  void opened(const QString& path, const irscope::Workspace& workspace);
  void progressed(const QString& path, double fraction);
  /// All that has been written so far is read, or reading has ended.
  void settled();
  void grew();
  void failed(const QString& message);
  /// The open file was truncated or replaced.
  void replaced();

private:
  class Reading;

  std::stop_source m_opening{std::nostopstate};
  std::stop_source m_following{std::nostopstate};
  QThreadPool m_threads; ///< Its own: following never ends, and must not take a thread from other work.
};

} // namespace irscope
