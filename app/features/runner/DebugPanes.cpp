#include "app/features/runner/Debugger.h"
#include "app/features/runner/PipelineEditor.h"
#include "app/features/runner/RunnerParts.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/pipeline/DebugViews.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

/// The kinds that can be typed in, in the order of the pane's list.
constexpr std::array typedKinds{BreakKind::Pass,       BreakKind::Pattern,    BreakKind::OpAppears,
                                BreakKind::OpVanishes, BreakKind::Diagnostic, BreakKind::NpuFinding};

std::vector<BreakpointsView::Kind> describeTypedKinds() {
  return {{"Pass", "Its flag or name, such as cse"},
          {"Pattern", "Part of its name; empty for any"},
          {"Op appears", "Its name, such as memref.alloc"},
          {"Op vanishes", "Its name, such as linalg.matmul"},
          {"Diagnostic", "Part of its text; empty for any"},
          {"New NPU finding", "race, deadlock, overflow…; empty for any"}};
}

void toggle(Debugger& debugger, Breakpoint breakpoint) {
  std::vector<Breakpoint> breakpoints = debugger.breakpoints();
  const auto isSame = [&](const Breakpoint& other) { return other.description() == breakpoint.description(); };
  if (std::erase_if(breakpoints, isSame) == 0) breakpoints.push_back(std::move(breakpoint));
  debugger.setBreakpoints(std::move(breakpoints));
}

/// What F9 means: the pass picked in the Pipeline pane, else the selected op, else the current pass or pattern.
std::optional<Breakpoint> breakpointInFocus(const Session& session, const Debugger& debugger,
                                            const PipelineEditor& editor) {
  if (const std::optional<PipelineEntry> entry = editor.focusedEntry()) return Breakpoint{BreakKind::Pass, entry->name};
  const Frame& frame = session.frame();
  const Selection& selection = session.selection();
  const bool isRewrite = debugger.rewrites() && debugger.rewrites()->owns(frame.step);
  if (selection.first() != OpId::None && !frame.isComparison && !isRewrite) {
    const Snapshot& snapshot = *frame.snapshot(selection.side);
    return Breakpoint{.kind = BreakKind::OpChanged,
                      .text = llvm::formatv("{0} (line {1}, step {2})", snapshot.name(selection.first()),
                                            snapshot.line(selection.first()), indexOf(frame.step)),
                      .position = {frame.step, selection.side},
                      .op = selection.first()};
  }
  if (frame.step == StepId::Input) return std::nullopt;
  const Step step = session.trace()->step(frame.step);
  return Breakpoint{isRewrite ? BreakKind::Pattern : BreakKind::Pass, step.shortName()};
}

void showOutputOfStep(PassOutputView& view, const Session& session) {
  const StepId id = session.currentStep();
  if (!session.trace() || id == StepId::Input || id > session.trace()->lastStep()) return view.clear();
  const Step step = session.trace()->step(id);
  QString heading = QString("Step %1: %2").arg(indexOf(id)).arg(toQString(step.pass));
  if (!step.scope.empty()) heading += QString(" on %1").arg(toQString(step.scope));
  if (step.seconds && step.secondsSharedBy == 1) heading += QString(", %1 ms").arg(*step.seconds * 1000, 0, 'f', 2);

  std::vector<PassOutputView::Part> parts;
  llvm::StringRef rest = step.messages;
  const auto addPlain = [&](llvm::StringRef text) {
    constexpr std::size_t mostShown = 100'000;
    if (!text.trim().empty()) parts.push_back({toQString(text.trim('\n').take_front(mostShown))});
  };
  if (const std::shared_ptr<const Run> run = Run::thatMade(session.trace(), id)) {
    const StepDetails details = run->details(id);
    for (const PinnedDiagnostic& diagnostic : details.diagnostics) {
      const auto [earlier, later] = rest.split(diagnostic.text);
      addPlain(earlier);
      parts.push_back({toQString(diagnostic.text),
                       diagnostic.op == OpId::None ? std::nullopt : std::optional(indexOf(diagnostic.op))});
      rest = later;
    }
  }
  addPlain(rest);
  if (parts.empty()) addPlain("It printed nothing.");
  static const QRegularExpression unset(R"([\w-]+=(?= |$))");
  const QString options = toQString(step.options.value_or("")).remove(unset).simplified();
  if (!options.isEmpty()) parts.push_back({QString("Options: %1").arg(options)});
  view.showOutput(heading, parts);
}

} // namespace

void installBreakpoints(Workbench& workbench, Debugger& debugger, const PipelineEditor& editor) {
  auto* view = new BreakpointsView(describeTypedKinds());
  workbench.addPane("breakpoints", "Breakpoints", PanePlace::Bottom, view);
  const auto change = [&debugger](auto edit) {
    std::vector<Breakpoint> breakpoints = debugger.breakpoints();
    edit(breakpoints);
    debugger.setBreakpoints(std::move(breakpoints));
  };
  QObject::connect(view, &BreakpointsView::addRequested, &debugger, [change](int index, const QString& text) {
    const BreakKind kind = typedKinds[index];
    if (text.isEmpty() && (kind == BreakKind::OpAppears || kind == BreakKind::OpVanishes)) return;
    change([&](auto& breakpoints) { breakpoints.push_back({kind, text.toStdString()}); });
  });
  QObject::connect(view, &BreakpointsView::removeRequested, &debugger, [change](int row) {
    change([&](auto& breakpoints) { breakpoints.erase(breakpoints.begin() + row); });
  });
  QObject::connect(view, &BreakpointsView::enableRequested, &debugger, [change](int row, bool enabled) {
    change([&](auto& breakpoints) { breakpoints[row].enabled = enabled; });
  });
  QObject::connect(&debugger, &Debugger::breakpointsChanged, view, [view, &debugger] {
    std::vector<std::pair<QString, bool>> rows;
    for (const Breakpoint& breakpoint : debugger.breakpoints())
      rows.emplace_back(toQString(breakpoint.description()), breakpoint.enabled);
    view->setRows(rows);
  });

  workbench.addCommand(Menu::Run, "run.breakpoint", "Toggle Breakpoint", Qt::Key_F9, [&] {
    const bool isOnPass = editor.focusedEntry().has_value();
    if (std::optional<Breakpoint> breakpoint = breakpointInFocus(workbench.session(), debugger, editor))
      toggle(debugger, std::move(*breakpoint));
    if (!isOnPass) workbench.showPane("breakpoints");
  });
}

void installPassOutput(Workbench& workbench) {
  auto* view = new PassOutputView;
  Session& session = workbench.session();
  workbench.addPane("output", "Pass Output", PanePlace::Bottom, view);
  for (const auto signal : {&Session::currentStepChanged, &Session::traceReplaced})
    QObject::connect(&session, signal, view, [view, &session] { showOutputOfStep(*view, session); });
  QObject::connect(&session, &Session::currentStepChanged, view, [&workbench, &session] {
    const StepId id = session.currentStep();
    if (id != StepId::Input && session.trace()->step(id).failed) workbench.showPane("output");
  });
  QObject::connect(view, &PassOutputView::linkChosen, &session, [&session](std::uint32_t link) {
    const Frame& frame = session.frame();
    const auto op = idAt<OpId>(link);
    if (frame.step == session.currentStep() && !frame.isComparison && frame.after && frame.after->ops().contains(op))
      session.select({Side::After, {op}});
  });
}

} // namespace irscope
