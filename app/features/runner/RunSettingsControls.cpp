#include "app/features/runner/Debugger.h"
#include "app/features/runner/RunnerParts.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/npu/target/Target.h"
#include "views/pipeline/Dialogs.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

namespace irscope {
namespace {

constexpr const char* recentToolsKey = "runner/recentTools";
constexpr int recentToolCount = 8;

void showTargets(QComboBox& picker, const QString& chosen) {
  const QSignalBlocker quiet(picker);
  picker.clear();
  picker.addItem("Target from IR", "");
  for (const npu::Target& target : npu::bundledTargets())
    picker.addItem(toQString(target.name), toQString(target.name));
  if (picker.findData(chosen) < 0) picker.addItem(QFileInfo(chosen).fileName(), chosen);
  picker.addItem("Target file…");
  picker.setCurrentIndex(std::max(0, picker.findData(chosen)));
}

void askForTargetFile(Workbench& workbench) {
  const QString path =
      QFileDialog::getOpenFileName(workbench.window(), "Open Target", {}, "Targets (*.json);;All files (*)");
  if (path.isEmpty()) return;
  if (llvm::Error error = npu::loadTarget(path.toStdString()).takeError())
    workbench.session().report(Severity::Error, toQString(llvm::toString(std::move(error))));
  else
    workbench.session().setTarget(path);
}

void addTargetPicker(Workbench& workbench) {
  Session& session = workbench.session();
  auto* picker = new QComboBox;
  picker->setObjectName("target");
  picker->setAccessibleName("Target");
  picker->setToolTip("The NPU to compile for and check against. What the IR declares wins.");
  const auto show = [picker, &session] { showTargets(*picker, session.target()); };
  show();
  QObject::connect(&session, &Session::targetChanged, picker, show);
  QObject::connect(picker, &QComboBox::currentIndexChanged, &session, [picker, &session] {
    if (picker->currentData().isValid()) session.setTarget(picker->currentData().toString());
  });
  QObject::connect(picker, &QComboBox::activated, &session, [=, &workbench] {
    if (picker->currentData().isValid()) return;
    askForTargetFile(workbench);
    show();
  });
  workbench.addTool(ToolGroup::Pipeline, picker);
}

QComboBox* makeCommandField(const Compiler& current) {
  auto* field = new QComboBox;
  field->setObjectName("command");
  field->setEditable(true);
  field->setCompleter(nullptr);
  field->setInsertPolicy(QComboBox::NoInsert);
  field->lineEdit()->setPlaceholderText("Empty for the built-in compiler, irscope-opt");
  field->addItem("");
  field->addItems(QSettings().value(recentToolsKey).toStringList());
  for (const ToolPreset& preset : toolPresets()) {
    field->addItem(toQString(joinCommand(preset.command)));
    field->setItemData(field->count() - 1, asRichText(toQString(preset.description)), Qt::ToolTipRole);
  }
  field->setCurrentText(toQString(joinCommand(current.command)));
  return field;
}

void rememberTool(const QString& command) {
  QSettings settings;
  QStringList recent = settings.value(recentToolsKey).toStringList();
  recent.removeAll(command);
  recent.prepend(command);
  settings.setValue(recentToolsKey, recent.mid(0, recentToolCount));
}

void askForCompiler(Workbench& workbench, Debugger& debugger) {
  const Compiler& current = debugger.settings().compiler;
  auto* dialog = new CheckedDialog(
      "compilerDialog", "Compiler",
      "Any program like mlir-opt, opt or llc, with its own flags. IRScope adds the pipeline and the flags "
      "that print the IR. No shell reads the command; {target} stands for the chosen target.",
      "Use", workbench.window());
  QComboBox* command = makeCommandField(current);
  auto* plugins = new QPlainTextEdit(toQString(llvm::join(current.plugins, "\n")));
  plugins->setObjectName("plugins");
  plugins->setTabChangesFocus(true);
  plugins->setFixedHeight(4 * plugins->fontMetrics().lineSpacing() + 12);
  dialog->addField("&Command:", command);
  dialog->addField("Dialect and pass &plugins, one file on each line:", plugins);
  dialog->ask([=, &debugger]() -> QString {
    Compiler compiler{splitCommand(command->currentText().toStdString())};
    if (!compiler.isBuiltIn() && QStandardPaths::findExecutable(toQString(compiler.command[0])).isEmpty() &&
        !QFileInfo(toQString(compiler.command[0])).isExecutable())
      return QString("There is no program '%1'. Give its full path.").arg(toQString(compiler.command[0]));
    for (const QString& line : plugins->toPlainText().split('\n')) {
      const QFileInfo plugin(line.trimmed());
      if (line.trimmed().isEmpty()) continue;
      if (!plugin.isFile()) return QString("There is no file '%1'.").arg(line.trimmed());
      compiler.plugins.push_back(plugin.absoluteFilePath().toStdString());
    }
    if (!compiler.isBuiltIn()) rememberTool(command->currentText().trimmed());
    debugger.setCompiler(std::move(compiler), /*isTrusted=*/true);
    return {};
  });
}

} // namespace

void installRunSettings(Workbench& workbench, Debugger& debugger) {
  addTargetPicker(workbench);
  workbench.addCommand(Menu::Run, "run.compiler", "Compiler and Plugins…", {},
                       [&] { askForCompiler(workbench, debugger); });
  QAction* verify = workbench.addCommand(Menu::Run, "run.verify", "Verify Results After Each Step", {},
                                         [&debugger] { debugger.setVerify(!debugger.settings().verify); });
  verify->setCheckable(true);
  QObject::connect(&debugger, &Debugger::settingsChanged, verify,
                   [verify, &debugger] { verify->setChecked(debugger.settings().verify); });
}

bool askToStart(const Compiler& compiler, QWidget* window) {
  QStringList lines;
  if (!compiler.isBuiltIn()) lines << QString("Command: %1").arg(toQString(joinCommand(compiler.command)));
  for (const std::string& plugin : compiler.plugins) lines << QString("Plugin: %1").arg(toQString(plugin));

  // In a box that scrolls, so that no part of a long command can be pushed off the screen.
  QDialog dialog(window);
  dialog.setObjectName("consent-dialog");
  dialog.setWindowTitle("Start This Program?");
  auto* question = new QLabel("The workspace names code to run. It will be able to do whatever you can do, "
                              "so start it only if you trust where it came from.");
  question->setWordWrap(true);
  auto* shown = new QPlainTextEdit(lines.join('\n'));
  shown->setAccessibleName("What would be started");
  shown->setReadOnly(true);
  shown->setFont(codeFont());
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton("&Start", QDialogButtonBox::AcceptRole)->setAutoDefault(false);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(&dialog);
  for (QWidget* widget : std::initializer_list<QWidget*>{question, shown, buttons}) layout->addWidget(widget);
  buttons->button(QDialogButtonBox::Cancel)->setDefault(true);
  dialog.resize(600, 240);
  return dialog.exec() == QDialog::Accepted;
}

} // namespace irscope
