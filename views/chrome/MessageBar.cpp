#include "views/chrome/MessageBar.h"

#include "views/support/Theme.h"

#include <QApplication>
#include <QClipboard>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QStyle>
#include <QToolButton>

namespace irscope {

MessageBar::MessageBar(QWidget* parent) : QFrame(parent), m_icon(new QLabel), m_text(new QLabel) {
  m_text->setObjectName("message");
  m_text->setAccessibleName("Message");
  m_text->setTextFormat(Qt::PlainText);
  m_text->setWordWrap(true);
  m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
  // A long path without spaces must not widen the window.
  m_text->setMinimumWidth(1);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(10, 4, 4, 4);
  layout->addWidget(m_icon);
  layout->addWidget(m_text, 1);
  const auto addButton = [&](const QString& text, const std::function<void()>& action) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setAutoRaise(true);
    connect(button, &QToolButton::clicked, this, action);
    layout->addWidget(button);
  };
  addButton("Copy", [this] { QApplication::clipboard()->setText(m_message); });
  addButton("Dismiss", [this] { hide(); });
  hide();
}

void MessageBar::showMessage(Severity severity, const QString& message) {
  constexpr int maxRows = 4;
  constexpr int maxLength = 700;
  m_severity = severity;
  m_message = message.trimmed();
  const QString shown = m_message.section('\n', 0, maxRows - 1).left(maxLength);
  m_text->setText(shown.size() < m_message.size() ? shown + " …" : shown);
  constexpr QStyle::StandardPixmap icons[] = {QStyle::SP_MessageBoxCritical, QStyle::SP_MessageBoxWarning,
                                              QStyle::SP_MessageBoxInformation};
  m_icon->setPixmap(style()->standardIcon(icons[static_cast<int>(severity)]).pixmap(16, 16));
  show();
  update();
}

void MessageBar::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  const QColor colour = m_severity == Severity::Error     ? theme.error
                        : m_severity == Severity::Warning ? theme.warning
                                                          : theme.accent;
  QPainter painter(this);
  painter.fillRect(rect(), theme.tint(colour, 0.14));
  painter.fillRect(0, 0, 3, height(), colour);
}

} // namespace irscope
