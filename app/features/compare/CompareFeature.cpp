#include "app/documents/OpenOptions.h"
#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/diff/Divergence.h"
#include "ir_model/lineage/Layers.h"
#include "views/compare/StepPairDialog.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QAction>
#include <QFileDialog>

namespace irscope {
namespace {

/// What to show once another file has been read.
struct Comparison {
  std::optional<std::pair<Compared, Compared>> sides;
  std::optional<StepId> step; ///< Of the open trace, to make current.
  Severity severity = Severity::Note;
  QString message;
};

/// The paths of two traces, without the folders that they share.
std::pair<QString, QString> namesApart(const Trace& a, const Trace& b) {
  const QString left = toQString(a.name()), right = toQString(b.name());
  const qsizetype shared = left.left(std::ranges::mismatch(left, right).in1 - left.begin()).lastIndexOf('/') + 1;
  return {left.mid(shared), right.mid(shared)};
}

/// One side of the diff at which two runs part, under the name of its step.
Compared sideOf(const Divergence& divergence, Side side, const Trace& trace, const QString& name) {
  const StepId step = side == Side::Before ? divergence.a : divergence.b;
  const QString place =
      step == StepId::Input
          ? "input"
          : QString("step %1: After %2").arg(indexOf(step)).arg(toQString(trace.step(step).shortName()));
  return {.trace = traceOfText(divergence.diff->snapshot(side)->sourcePtr()), .name = name + ", " + place};
}

Comparison compareLogs(const TracePtr& a, const TracePtr& b, DiffOptions options, const std::stop_token& stop) {
  const RunComparison runs = compareRuns(*a, *b, options, stop);
  Comparison comparison{.message = toQString(describe(runs, *a, *b))};
  if (const std::optional<Divergence>& divergence = runs.divergence) {
    comparison.step = divergence->a;
    const auto [nameA, nameB] = namesApart(*a, *b);
    comparison.sides =
        divergence->diff
            ? std::pair(sideOf(*divergence, Side::Before, *a, nameA), sideOf(*divergence, Side::After, *b, nameB))
            : std::pair(Compared{a, divergence->a, Side::After, nameA}, Compared{b, divergence->b, Side::After, nameB});
  }
  return comparison;
}

class Compare : public QObject {
public:
  explicit Compare(Workbench& workbench)
      : QObject(workbench.window()), m_workbench(workbench), m_session(workbench.session()) {
    m_steps = workbench.addCommand(Menu::Compare, "compare-steps", "Compare Two &Steps…", QKeySequence("Ctrl+D"),
                                   [this] { askForSteps(); });
    m_file = workbench.addCommand(Menu::Compare, "compare-file", "Compare with a &File or Log…",
                                  QKeySequence("Ctrl+Shift+D"), [this] { askForFile("Compare With", {}); });
    m_layer = workbench.addCommand(Menu::Compare, "find-layer", "Find the Selected Op's &Layer in Another File",
                                   QKeySequence("Ctrl+Shift+L"), [this] { findLayer(); });
    m_leave = workbench.addCommand(Menu::Compare, "leave-comparison", "L&eave the Comparison", {},
                                   [this] { m_session.goTo(m_session.currentStep()); });
    workbench.addSeparator(Menu::Compare);
    m_locations = workbench.addCommand(Menu::Compare, "location-changes", "Show L&ocation Changes", {},
                                       [this] { m_session.setShowLocationChanges(m_locations->isChecked()); });
    m_locations->setCheckable(true);

    connect(&m_session, &Session::comparisonRequested, this, [this](const QString& path) { compareWith(path, {}); });
    connect(&m_session, &Session::opened, this, &Compare::cancel);
    connect(&m_session, &Session::frameChanged, this, [this] {
      const std::string layer = std::exchange(m_wantedLayer, {});
      if (!layer.empty() && m_session.frame().isComparison) selectLayer(Side::After, layer);
    });
    for (const auto signal : {&Session::selectionChanged, &Session::stepsChanged, &Session::traceReplaced})
      connect(&m_session, signal, this, &Compare::enableCommands);
    enableCommands();
  }

private:
  void enableCommands() {
    m_steps->setEnabled(m_session.trace() && m_session.trace()->stepCount() > 0);
    m_file->setEnabled(m_session.trace() != nullptr);
    m_layer->setEnabled(!m_session.selection().ops.empty());
    m_leave->setEnabled(m_session.frame().isComparison);
  }

  void askForSteps() {
    const TracePtr trace = m_session.trace();
    const StepId current = m_session.currentStep();
    auto* dialog = new StepPairDialog(m_workbench.window(), trace, StepId::Input,
                                      current == StepId::Input ? trace->lastStep() : current);
    connect(dialog, &StepPairDialog::chosen, this, [this, trace](StepId left, StepId right) {
      const QString name = QFileInfo(toQString(trace->name())).fileName();
      m_session.compare({trace, left, Side::After, name}, {trace, right, Side::After, name});
    });
    dialog->open();
  }

  void askForFile(const QString& title, const std::string& layer) {
    auto* dialog = new QFileDialog(m_workbench.window(), title, QFileInfo(m_session.path()).absolutePath());
    dialog->setObjectName("compare-file");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this, [this, layer](const QString& path) { compareWith(path, layer); });
    dialog->open();
  }

  /// Two logs are compared where they first part, unless a layer is looked for. Otherwise the present step is compared
  /// with the end of the other file.
  void compareWith(const QString& path, const std::string& layer) {
    if (!m_session.trace()) return;
    m_workbench.showProgress("compare", "Comparing with " + QFileInfo(path).fileName(), -1, [this] { cancel(); });
    const Compared here{m_session.trace(), m_session.currentStep(),
                        layer.empty() ? Side::After : m_session.selection().side};
    m_fileJob.start(
        [here, file = QFile::encodeName(path).toStdString(), findsDivergence = layer.empty(),
         options = DiffOptions{m_locations->isChecked()}](const std::stop_token& stop) {
          llvm::Expected<TracePtr> other = openTrace(file, defaultOpenOptions());
          if (!other)
            return Comparison{.severity = Severity::Error,
                              .message = "Cannot compare: " + toQString(llvm::toString(other.takeError()))};
          if (findsDivergence && here.trace->stepCount() > 0 && (*other)->stepCount() > 0)
            return compareLogs(here.trace, *other, options, stop);
          std::pair sides(here, Compared{*other, (*other)->lastStep()});
          std::tie(sides.first.name, sides.second.name) = namesApart(*here.trace, **other);
          return Comparison{sides};
        },
        [this, layer](const Comparison& comparison) {
          m_workbench.hideProgress("compare");
          if (!comparison.message.isEmpty()) m_session.report(comparison.severity, comparison.message);
          if (comparison.step) m_session.goTo(*comparison.step);
          if (!comparison.sides) return;
          m_wantedLayer = layer;
          m_session.compare(comparison.sides->first, comparison.sides->second);
        });
  }

  void cancel() {
    m_fileJob.cancel();
    m_wantedLayer.clear();
    m_workbench.hideProgress("compare");
  }

  void findLayer() {
    const Selection& selection = m_session.selection();
    const Snapshot& snapshot = *m_session.frame().snapshot(selection.side);
    const std::string layer = layerAround(snapshot, selection.first());
    if (layer.empty())
      return m_session.report(Severity::Note,
                              QString("The location of this %1 names no layer. Print the IR with locations "
                                      "(-mlir-print-debuginfo) to follow layers between files.")
                                  .arg(toQString(snapshot.name(selection.first()))));
    if (m_session.frame().isComparison) return selectLayer(opposite(selection.side), layer);
    askForFile("Find Layer " + toQString(layer) + " In", layer);
  }

  void selectLayer(Side side, const std::string& layer) {
    const SnapshotPtr snapshot = m_session.frame().snapshot(side);
    if (!snapshot) return;
    m_layerJob.start(
        [snapshot, layer](const std::stop_token&) { return opsOfLayer(*snapshot, layer); },
        [this, snapshot, side, layer](std::vector<OpId> ops) {
          if (snapshot != m_session.frame().snapshot(side)) return;
          const QString count = ops.empty() ? "No op" : ops.size() == 1 ? "1 op" : QString("%1 ops").arg(ops.size());
          m_session.report(Severity::Note, QString("%1 of %2 %3 to layer %4.")
                                               .arg(count, toQString(snapshot->source().name()),
                                                    ops.size() > 1 ? "belong" : "belongs", toQString(layer)));
          if (!ops.empty()) m_session.select({side, std::move(ops)});
        });
  }

  Workbench& m_workbench;
  Session& m_session;
  QAction *m_steps, *m_file, *m_layer, *m_leave, *m_locations;
  std::string m_wantedLayer; ///< To select once the comparison that was asked for is shown.
  LatestJob m_fileJob, m_layerJob;
};

} // namespace

void installCompare(Workbench& workbench) { new Compare(workbench); }

} // namespace irscope
