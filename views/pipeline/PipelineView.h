#pragma once

#include <QWidget>

class QLabel;
class QListWidget;
class QToolBar;

namespace irscope {

/// The passes of a pipeline: those that have run and those still to run. It changes nothing itself.
class PipelineView : public QWidget {
  Q_OBJECT

public:
  enum class Progress : std::uint8_t { Waiting, Next, Done, Failed };
  struct Row {
    QString text;
    QString description;
    bool enabled = true;
    bool hasBreakpoint = false;
    Progress progress = Progress::Waiting;

    bool operator==(const Row&) const = default;
  };

  explicit PipelineView(QWidget* parent = nullptr);

  void setRows(const std::vector<Row>& rows);
  /// -1 if there is none.
  int currentRow() const;
  void setCurrentRow(int row);
  /// What the run is doing, or why it paused.
  void setStatus(const QString& text);
  /// Adds to the context menu of the list.
  void addRowAction(QAction* action);

Q_SIGNALS:
  void addRequested(int row);
  void optionsRequested(int row);
  void removeRequested(int row);
  void moveRequested(int from, int to);
  void enableRequested(int row, bool enabled);
  void textRequested();
  void saveRequested();

protected:
  void changeEvent(QEvent* event) override;

private:
  QAction* addButton(const QString& name, const QString& label, const QString& text, const QKeySequence& shortcut,
                     std::function<void()> run);
  void showRows();
  void updateButtons();

  QToolBar* m_buttons;
  QListWidget* m_list;
  QLabel* m_status;
  QList<QAction*> m_rowButtons;
  std::vector<Row> m_rows;
};

} // namespace irscope
