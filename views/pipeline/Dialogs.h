#pragma once

#include <QDialog>

#include <functional>

class QLabel;
class QLineEdit;
class QTreeWidget;
class QVBoxLayout;

namespace irscope {

/// A dialog that stays open, and says why, until what was entered is taken. It deletes itself when closed.
class CheckedDialog : public QDialog {
  Q_OBJECT

public:
  CheckedDialog(const QString& name, const QString& title, const QString& explanation, const QString& acceptText,
                QWidget* parent);

  void addWidget(QWidget* widget, int stretch = 0);
  /// Adds a field below its label.
  void addField(const QString& label, QWidget* field, int stretch = 0);
  /// Shows the dialog without blocking. `take` returns what is wrong, or else nothing, which closes the dialog.
  void ask(std::function<QString()> take);
  void accept() override;

private:
  QVBoxLayout* m_fields;
  QLabel* m_complaint;
  std::function<QString()> m_take;
};

/// Picks a pass from a searchable list, and its options.
class PassDialog : public CheckedDialog {
  Q_OBJECT

public:
  struct Described {
    QString name;
    QString description;
  };
  struct Pass : Described {
    std::vector<Described> options;
  };
  struct Choice {
    QString name;
    QString options;
    QString anchors; ///< Separated by spaces.
  };

  /// With a name in `initial`, it edits that pass.
  PassDialog(const Choice& initial, QWidget* parent);

  /// The list may come after the dialog is shown. Without passes, `note` says why.
  void setPasses(std::vector<Pass> passes, const QString& note);
  Choice choice() const;

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void filter();
  void showOptions();
  void insertOption(const QString& name);

  QLineEdit* m_search;
  QTreeWidget* m_list;
  QTreeWidget* m_optionList;
  QLineEdit* m_options;
  QLineEdit* m_anchors;
  std::vector<Pass> m_passes;
};

} // namespace irscope
