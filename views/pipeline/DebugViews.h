#pragma once

#include <QTextBrowser>

class QListWidget;

namespace irscope {

/// The list of breakpoints, below a line for adding one. It changes nothing itself.
class BreakpointsView : public QWidget {
  Q_OBJECT

public:
  struct Kind {
    QString name;
    QString hint; ///< What to type for it.
  };

  explicit BreakpointsView(const std::vector<Kind>& kinds, QWidget* parent = nullptr);

  /// Each row is a description, and whether the breakpoint is enabled.
  void setRows(const std::vector<std::pair<QString, bool>>& rows);

Q_SIGNALS:
  void addRequested(int kind, const QString& text);
  void removeRequested(int row);
  void enableRequested(int row, bool enabled);

private:
  QListWidget* m_list;
  QWidget* m_emptyNote;
};

/// What a step printed: diagnostics, remarks, patterns that did not match, a stack.
class PassOutputView : public QTextBrowser {
  Q_OBJECT

public:
  struct Part {
    QString text;
    std::optional<std::uint32_t> link; ///< Makes it a link.
  };

  explicit PassOutputView(QWidget* parent = nullptr);

  void showOutput(const QString& heading, const std::vector<Part>& parts);

Q_SIGNALS:
  void linkChosen(std::uint32_t link);
};

} // namespace irscope
