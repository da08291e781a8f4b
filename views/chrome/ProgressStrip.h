#pragma once

#include <QWidget>

#include <functional>
#include <map>

class QLabel;
class QProgressBar;
class QToolButton;

namespace irscope {

/// Shows, side by side, each piece of long work with its progress and a button that cancels it.
class ProgressStrip : public QWidget {
public:
  explicit ProgressStrip(QWidget* parent = nullptr);

  /// A negative fraction means "unknown". Without `cancel` there is no button.
  void setProgress(const QString& id, const QString& text, double fraction, std::function<void()> cancel);
  void remove(const QString& id);

private:
  struct Entry {
    QWidget* box = nullptr;
    QLabel* label = nullptr;
    QProgressBar* bar = nullptr;
    QToolButton* button = nullptr;
    std::function<void()> cancel;
  };

  Entry makeEntry(const QString& id);

  std::map<QString, Entry> m_entries;
};

} // namespace irscope
