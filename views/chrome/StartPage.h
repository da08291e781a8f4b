#pragma once

#include <QWidget>

class QVBoxLayout;

namespace irscope {

/// What the window shows while nothing is open.
class StartPage : public QWidget {
  Q_OBJECT

public:
  struct Entry {
    QString title;
    QString detail;
    QString path;
  };

  explicit StartPage(QWidget* parent = nullptr);

  void setSamples(const QList<Entry>& samples);
  void setRecent(const QList<Entry>& recent);

Q_SIGNALS:
  void browseRequested();
  void pathChosen(const QString& path);

private:
  void fill(QVBoxLayout* column, const QList<Entry>& entries);

  QVBoxLayout* m_samples;
  QVBoxLayout* m_recent;
};

} // namespace irscope
