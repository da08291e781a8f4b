#pragma once

#include "views/export/Sheet.h"

#include <QFileDialog>

class QComboBox;

namespace irscope {

/// Asks for the file, the part and the theme of an export. Deletes itself when closed.
class ExportDialog : public QFileDialog {
  Q_OBJECT

public:
  /// `stem` is the suggested name, without an extension. `visible` is the part that the user is looking at.
  ExportDialog(QWidget* parent, const QString& title, const QString& stem, Sheet sheet, std::optional<QRectF> visible);

Q_SIGNALS:
  /// An empty path stands for the clipboard.
  void chosen(const irscope::Sheet& sheet, const irscope::Theme& theme, const QString& path);

private:
  void addChoices(std::optional<QRectF> visible);
  void choose(const QString& path);

  Sheet m_sheet;
  QComboBox* m_part;
  QComboBox* m_theme;
};

} // namespace irscope
