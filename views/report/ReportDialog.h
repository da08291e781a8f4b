#pragma once

#include "ir_model/report/Redactor.h"
#include "views/report/Report.h"

#include <QDialog>

class QCheckBox;
class QLabel;
class QPlainTextEdit;

namespace irscope {

class TextPane;

/// Asks what a report is to hold, and shows what would be shared before it is saved.
class ReportDialog : public QDialog {
  Q_OBJECT

public:
  explicit ReportDialog(QWidget* parent);

  Disclosure disclosure() const;
  QString description() const;

  /// Until the next preview, nothing can be saved or copied.
  void showStatus(const QString& status);
  void showPreview(const Report& report, qsizetype htmlSize);
  void showSaveError(const QString& error);

Q_SIGNALS:
  void choicesChanged();
  void saveRequested();

private:
  QPlainTextEdit* m_description;
  QCheckBox* m_weights;
  QCheckBox* m_folders;
  QPlainTextEdit* m_summary;
  TextPane* m_text;
  QLabel* m_status;
  QPushButton* m_copy;
  QPushButton* m_save;
};

} // namespace irscope
