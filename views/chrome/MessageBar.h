#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <QFrame>

class QLabel;

namespace irscope {

/// A strip above the panes for the latest message. Hidden while there is none.
class MessageBar : public QFrame {
  Q_OBJECT

public:
  explicit MessageBar(QWidget* parent = nullptr);
  void showMessage(Severity severity, const QString& message);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Severity m_severity = Severity::Note;
  QString m_message;
  QLabel* m_icon;
  QLabel* m_text;
};

} // namespace irscope
