#include "views/chrome/ProgressStrip.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace irscope {

ProgressStrip::ProgressStrip(QWidget* parent) : QWidget(parent) { (new QHBoxLayout(this))->setContentsMargins({}); }

ProgressStrip::Entry ProgressStrip::makeEntry(const QString& id) {
  Entry entry{new QWidget, new QLabel, new QProgressBar, new QToolButton};
  entry.label->setTextFormat(Qt::PlainText);
  entry.bar->setFixedSize(110, 10);
  entry.bar->setTextVisible(false);
  entry.button->setText("Cancel");
  entry.button->setAutoRaise(true);
  entry.button->setMaximumHeight(fontMetrics().height() + 2);
  auto* row = new QHBoxLayout(entry.box);
  row->setContentsMargins({});
  for (QWidget* part : std::initializer_list<QWidget*>{entry.label, entry.bar, entry.button}) row->addWidget(part);
  connect(entry.button, &QToolButton::clicked, this, [this, id] {
    // A copy, because cancelling removes the entry.
    if (const auto found = m_entries.find(id); found != m_entries.end()) std::function(found->second.cancel)();
  });
  // Work that is over in an instant should not flash.
  entry.box->hide();
  layout()->addWidget(entry.box);
  QTimer::singleShot(150, entry.box, &QWidget::show);
  return entry;
}

void ProgressStrip::setProgress(const QString& id, const QString& text, double fraction, std::function<void()> cancel) {
  constexpr int resolution = 1000;
  Entry& entry = m_entries[id];
  if (!entry.box) entry = makeEntry(id);
  entry.label->setText(fontMetrics().elidedText(text, Qt::ElideMiddle, 360));
  entry.bar->setAccessibleName(text);
  entry.bar->setMaximum(fraction < 0 ? 0 : resolution);
  entry.bar->setValue(static_cast<int>(fraction * resolution));
  entry.button->setVisible(cancel != nullptr);
  entry.cancel = std::move(cancel);
}

void ProgressStrip::remove(const QString& id) {
  const auto found = m_entries.find(id);
  if (found == m_entries.end()) return;
  found->second.box->hide();
  found->second.box->deleteLater();
  m_entries.erase(found);
}

} // namespace irscope
