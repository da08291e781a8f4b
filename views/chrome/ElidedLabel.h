#pragma once

#include <QLabel>

namespace irscope {

/// One line of plain text that gives way to the window's width, and ends in "…" where it is cut.
class ElidedLabel : public QLabel {
public:
  explicit ElidedLabel(const QString& objectName, Qt::TextElideMode mode = Qt::ElideRight);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Qt::TextElideMode m_mode;
};

} // namespace irscope
