#include "views/chrome/ElidedLabel.h"

#include <QPainter>

namespace irscope {

ElidedLabel::ElidedLabel(const QString& objectName, Qt::TextElideMode mode) : m_mode(mode) {
  setObjectName(objectName);
  setTextFormat(Qt::PlainText);
  setContentsMargins(8, 3, 8, 3);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void ElidedLabel::paintEvent(QPaintEvent*) {
  QPainter(this).drawText(contentsRect(), Qt::AlignVCenter | Qt::TextSingleLine,
                          fontMetrics().elidedText(text(), m_mode, contentsRect().width()));
}

} // namespace irscope
