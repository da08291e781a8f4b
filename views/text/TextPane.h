#pragma once

#include "views/support/LatestJob.h"
#include "views/text/TextDocument.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QToolBar;

namespace irscope {

class TextView;

/// The texts of a step, as the pane is asked to show them.
struct TextContent {
  PerSide<SnapshotPtr> snapshots;
  PerSide<QString> titles;
  PerSide<QString> missing; ///< Why a snapshot is null, if that needs saying.
  DiffPtr diff;             ///< Null while it is being made.
  bool isPreview = false;   ///< The text is there, but its ops are still being read.
};

/// A text view under its titles and the summary of what changed. Documents are prepared off the GUI thread.
class TextPane : public QWidget {
  Q_OBJECT

public:
  explicit TextPane(QWidget* parent = nullptr);

  TextView& view() const { return *m_view; }
  QToolBar& tools() const { return *m_tools; }
  const TextContent& content() const { return m_content; }
  /// True if the view shows text, and it is the text last asked for. Only then do its ops mean anything to others.
  bool isCurrent() const;

  void setContent(TextContent content);
  void setMode(TextMode mode);

Q_SIGNALS:
  /// The view has a new document, without marks, notes or blame.
  void documentShown();

protected:
  void changeEvent(QEvent* event) override;

private:
  void prepare();
  QString summary() const;
  void updateHeader();

  TextView* m_view;
  QToolBar* m_tools;
  QLabel* m_totals;
  QLabel* m_summary;
  PerSide<QLabel*> m_titles;
  TextContent m_content;
  QString m_changes; ///< By kind of op.
  TextMode m_mode = TextMode::SideBySide;
  bool m_isCurrent = false;
  QTimer m_patience;
  LatestJob m_job;
};

} // namespace irscope
