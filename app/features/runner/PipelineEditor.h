#pragma once

#include "app/features/runner/Debugger.h"
#include "views/pipeline/Dialogs.h"

#include <QPointer>

class QComboBox;

namespace irscope {

class PipelineView;
class Workbench;

/// The pipeline picker, the Pipeline pane and its dialogs. The pipeline itself is the debugger's.
class PipelineEditor : public QObject {
  Q_OBJECT

public:
  PipelineEditor(Workbench& workbench, Debugger& debugger);

  /// Takes what `--pipeline` takes.
  void choose(const std::string& nameFileOrText);
  /// Keeps what the user or a workspace chose from being replaced by what suits the file just opened.
  void keepChoice() { m_adaptsToFile = false; }
  /// The entry that the user has picked, if the pane has the focus.
  std::optional<PipelineEntry> focusedEntry() const;

private:
  void connectView();
  void edit(const std::function<void(std::vector<PipelineEntry>&)>& change);
  void adaptToFile();
  void fillPicker();
  void pick(int index);
  void showPipeline();
  QString statusText() const;
  void loadPasses();
  void askForPass(int row, bool isNew);
  void askForText();
  void askForName();
  void runToCurrentRow();

  Workbench& m_workbench;
  Debugger& m_debugger;
  QComboBox* m_picker;
  PipelineView* m_view;
  QPointer<PassDialog> m_passDialog;
  QString m_pauseReason;
  bool m_adaptsToFile = false;
  Language m_language = Language::Mlir;

  LatestJob m_listing;
  std::optional<std::pair<Compiler, Language>> m_listed;
  std::vector<PassDialog::Pass> m_passes;
  QString m_passesNote;
};

} // namespace irscope
