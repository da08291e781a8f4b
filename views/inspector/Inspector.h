#pragma once

#include "ir_model/diff/Diff.h"
#include "views/support/LatestJob.h"

#include <QTextBrowser>

namespace irscope {

/// Everything about one op, with aliases spelled out and links to the ops around it.
class Inspector : public QTextBrowser {
  Q_OBJECT

public:
  struct Subject {
    SnapshotPtr snapshot;
    OpId op = OpId::None; ///< None for nothing to show.
    Side side = Side::After;
    DiffPtr diff; ///< May be null.

    bool operator==(const Subject&) const = default;
  };

  explicit Inspector(QWidget* parent = nullptr);

  /// The op is read off the GUI thread.
  void inspect(Subject subject);

Q_SIGNALS:
  /// An op of the snapshot last given.
  void opPicked(irscope::OpId op);

protected:
  void changeEvent(QEvent* event) override;
  void showEvent(QShowEvent* event) override;

private:
  void refresh();

  Subject m_subject;
  LatestJob m_job;
};

} // namespace irscope
