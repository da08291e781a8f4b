#include "app/features/report/Gathering.h"

#include "app/features/pictures/Pictures.h"
#include "ir_model/diff/Summary.h"
#include "ir_model/npu/checks/TraceAnalysis.h"
#include "ir_model/npu/checks/Wording.h"
#include "ir_model/reader/Reader.h"
#include "pass_runner/client/ReproducerFile.h"
#include "views/schedule/ScheduleSheets.h"
#include "views/support/Strings.h"

#include <llvm/Config/llvm-config.h>

#include <QSysInfo>

namespace irscope {
namespace {

constexpr std::size_t mostFindings = 100, mostFindingPictures = 4, mostSchedulePictures = 2, mostPlaces = 12;
constexpr std::size_t mostDiagnostics = 20;
constexpr std::uint32_t mostPassesListed = 60;
constexpr qsizetype longestMessages = 100'000;

/// Everything that goes into the report passes through the redactor, or is made from snapshots that did.
class Gatherer {
public:
  Gatherer(const ReportRequest& request, const std::stop_token& stop)
      : m_request(request), m_trace(*request.trace), m_stop(stop), m_redactor(request.disclosure),
        m_settings(request.savedSettings) {
    if (const auto run = request.step == StepId::Input ? nullptr : Run::thatMade(request.trace, request.step))
      m_settings = run->request().settings;
  }

  Report gather();

private:
  QString shared(std::string_view text) { return toQString(m_redactor.redact(text)); }
  void omit(const QString& what, llvm::Error why) {
    m_report.omissions += what + ": " + shared(llvm::toString(std::move(why))) + '.';
  }
  const std::string& chosenTarget() const {
    return m_settings && !m_settings->target.empty() ? m_settings->target : m_request.target;
  }
  Side side() const { return m_report.document->mainSide(); }
  TextPlace placeOf(Side side, OpId op) const { return {side, m_report.document->snapshot(side)->op(op).text.begin}; }

  void readSnapshots();
  void describeStep();
  QString passesSoFar() const;
  void addNotes();
  void addDiagnostics();
  void checkSchedules();
  void addFindings(const ScheduleView& view, std::span<const npu::Finding> findings);
  std::optional<Sheet> annotated(llvm::Expected<Sheet> sheet, const QString& what);
  void attachReproducer();
  void attachText();
  QString privacy() const;

  const ReportRequest& m_request;
  const Trace& m_trace;
  std::stop_token m_stop;
  Redactor m_redactor;
  std::optional<RunSettings> m_settings; ///< Empty for a log.
  Report m_report;
  PerSide<bool> m_keepsOps; ///< Whether the ids of the trace's ops hold in the redacted snapshot.
  Marks m_notes;
  QString m_target, m_checkCommand;
  std::size_t m_findingPictures = 0;
};

Report Gatherer::gather() {
  m_report.description = shared(m_request.description).trimmed();
  m_report.facts.push_back(
      {"Input", m_request.disclosure.folders ? toQString(m_trace.name()) : factsOf(m_trace, StepId::Input).front()});
  readSnapshots();
  m_target = shared(chosenTarget());
  if (m_request.step != StepId::Input) describeStep();
  if (m_report.document) {
    addNotes();
    addDiagnostics();
    checkSchedules();
    if (m_request.step != StepId::Input) attachReproducer();
    if (m_report.attachments.empty() || !m_checkCommand.isEmpty()) attachText();
  }
  if (!m_target.isEmpty()) m_report.facts.push_back({"Target", m_target});
  m_report.facts.push_back(
      {"Versions", QString("IRScope " IRSCOPE_VERSION ", built with MLIR " LLVM_VERSION_STRING ", on %1 (%2)")
                       .arg(QSysInfo::prettyProductName(), QSysInfo::currentCpuArchitecture())});

  if (m_report.title.isEmpty()) {
    const auto error = std::ranges::find(m_report.findings, Severity::Error, &Report::Entry::severity);
    m_report.title = error == m_report.findings.end() ? factsOf(m_trace, m_request.step).join(", ") : error->title;
  }
  m_report.privacy = privacy();
  return std::move(m_report);
}

void Gatherer::readSnapshots() {
  PerSide<SnapshotPtr> originals, snapshots;
  for (const Side side : bothSides) {
    if (side == Side::Before && m_request.step == StepId::Input) continue;
    if (llvm::Error error = m_trace.snapshot(m_request.step, side).moveInto(originals[side])) {
      omit(side == Side::Before ? "The IR before the step" : "The IR after the step", std::move(error));
      continue;
    }
    snapshots[side] = m_redactor.redact(originals[side]);
    m_keepsOps[side] = snapshots[side]->ops().size() == originals[side]->ops().size();
  }
  if (!snapshots.before && !snapshots.after) return;

  DiffPtr diff;
  if (snapshots.before && snapshots.after) {
    diff = computeDiff(snapshots.before, snapshots.after, {}, m_stop);
    // What is counted is the true difference, which may lie in what was left out.
    const DiffPtr whole = computeDiff(originals.before, originals.after, {}, m_stop);
    if (!diff || !whole) return;
    m_report.changes = toQString(summaryOf(*whole, 12));
    if (diff->isEmpty() && !whole->isEmpty()) m_report.changes += ", all in what this report leaves out";
  }
  m_report.document = std::make_shared<const TextDocument>(snapshots, diff, TextMode::SideBySide);
}

QString Gatherer::passesSoFar() const {
  QStringList passes;
  std::uint32_t index = indexOf(m_request.step);
  for (; index > 0 && passes.size() < mostPassesListed; --index) {
    const Step step = m_trace.step(idAt<StepId>(index));
    const QString name = toQString(step.shortName());
    if (passes.isEmpty() || passes.front() != name) passes.prepend(name);
  }
  if (index > 0) passes.prepend("…");
  return passes.join(", ");
}

void Gatherer::describeStep() {
  const Step step = m_trace.step(m_request.step);
  QString name = shared(step.pass);
  if (!step.argument.empty() && step.argument != step.pass) name += " (" + shared(step.argument) + ')';
  const QString scope = step.scope.empty() ? QString() : " on " + shared(step.scope);
  if (step.failed) m_report.title = name + " failed" + scope;
  m_report.facts.push_back({"Step", QString("%1 of %2: ").arg(indexOf(m_request.step)).arg(m_trace.stepCount()) + name +
                                        scope +
                                        (step.sincePreviousDump ? ", with any passes since the previous dump" : "")});
  if (m_settings)
    m_report.facts.push_back({"Pipeline", shared(m_settings->pipeline.text())});
  else
    m_report.facts.push_back({"Passes so far", shared(passesSoFar().toStdString())});

  m_report.messages = shared(step.messages).trimmed();
  if (m_report.messages.size() > longestMessages)
    m_report.messages = m_report.messages.first(longestMessages) + "\n… (cut short)";
}

void Gatherer::addNotes() {
  std::set<std::string> seen;
  for (const Side side : {Side::After, Side::Before}) {
    if (!m_report.document->snapshot(side)) continue;
    for (PlacedNote note : placeAnnotations(m_request.annotations, m_request.trace, m_request.step, side, m_stop)) {
      note.text = m_redactor.redact(note.text);
      if (!m_keepsOps[side]) note.op = note.source = OpId::None;
      if (side == this->side()) m_notes.addNotes(side, {&note, 1});
      // A note follows its op, so most are on both sides.
      const bool isRepeat = !seen.insert(note.text).second && side != this->side();
      if (isRepeat) continue;
      const QString kind = note.kind == NoteKind::Text       ? "On "
                           : note.kind == NoteKind::Bookmark ? "Bookmark on "
                                                             : "Highlight on ";
      Report::Entry entry{std::nullopt, kind + (m_request.step == StepId::Input ? "the input" : "the step"),
                          toQString(note.text)};
      if (note.op != OpId::None) entry.title = kind + toQString(m_report.document->snapshot(side)->name(note.op));
      for (const OpId op : {note.source, note.op})
        if (op != OpId::None) entry.places.push_back(placeOf(side, op));
      m_report.notes.push_back(std::move(entry));
    }
  }
}

void Gatherer::addDiagnostics() {
  const auto diagnostics = m_report.document->diagnostics(side());
  for (const Diagnostic* diagnostic : diagnostics.first(std::min(diagnostics.size(), mostDiagnostics)))
    m_report.findings.push_back({diagnostic->severity,
                                 "The IR could not be read in full",
                                 shared(diagnostic->message),
                                 {{side(), diagnostic->where.begin}}});
  if (diagnostics.size() > mostDiagnostics)
    m_report.omissions += QString("%L1 more of the reader's diagnostics.").arg(diagnostics.size() - mostDiagnostics);
}

/// Adds the user's notes on what the picture shows.
std::optional<Sheet> Gatherer::annotated(llvm::Expected<Sheet> sheet, const QString& what) {
  if (!sheet) {
    omit(what, sheet.takeError());
    return std::nullopt;
  }
  for (const Callout& note : m_notes.notes)
    if (sheet->picture->locate(note.subject)) sheet->marks.notes.push_back(note);
  return std::move(*sheet);
}

void Gatherer::addFindings(const ScheduleView& view, std::span<const npu::Finding> findings) {
  for (const auto& [index, finding] : llvm::enumerate(findings)) {
    if (m_report.findings.size() >= mostFindings) {
      m_report.omissions +=
          QString("%L1 more findings in @%2.").arg(findings.size() - index).arg(toQString(view.index->schedule.name));
      return;
    }
    Report::Entry entry{finding.severity, toQString(finding.title), toQString(finding.message)};
    for (const OpId op : std::span(finding.ops).first(std::min(finding.ops.size(), mostPlaces)))
      entry.places.push_back(placeOf(side(), op));
    if (finding.severity == Severity::Error && !finding.tasks.empty() && m_findingPictures++ < mostFindingPictures) {
      llvm::Expected<Sheet> sheet = findingSheet(view, finding, Graph::Direction::Down, m_stop);
      if (sheet) {
        // The finding's title and message stand just above the picture.
        sheet->title = "The tasks involved";
        sheet->marks.notes.clear();
      }
      entry.picture = annotated(std::move(sheet), "The picture of a finding");
    }
    m_report.findings.push_back(std::move(entry));
  }
}

void Gatherer::checkSchedules() {
  llvm::Expected<npu::Target> fallback = npu::fallbackTarget(m_trace, m_request.step, chosenTarget());
  if (!fallback) return omit("The checks of schedules", fallback.takeError());
  const npu::AnalysisPtr analysis = npu::analyse(m_report.document->snapshot(side()), *fallback, {}, m_stop);
  if (!analysis) return;

  // Any bufferized function is a schedule of sorts, but only one for an NPU is worth a place here.
  std::vector<npu::CheckedSchedulePtr> schedules = analysis->schedules;
  std::erase_if(schedules, [](const npu::CheckedSchedulePtr& checked) {
    return checked->schedule.stage == npu::Stage::Bufferized && checked->verdict() != npu::Verdict::Faulty &&
           std::ranges::count(checked->schedule.memories, npu::MemoryKind::Cmx, &npu::Memory::kind) == 0;
  });
  std::ranges::stable_sort(schedules, std::greater(), &npu::CheckedSchedule::verdict);
  QStringList verdicts;
  for (const auto& [index, checked] : llvm::enumerate(schedules)) {
    if (m_stop.stop_requested()) return;
    const npu::Schedule& schedule = checked->schedule;
    verdicts += toQString(
        llvm::formatv("@{0}: {1}. {2}", schedule.name, npu::figuresOf(schedule), npu::verdictOf(*checked)).str());
    const ScheduleView view{std::make_shared<const ScheduleIndex>(checked), side()};
    addFindings(view, checked->findings);
    if (index >= mostSchedulePictures) continue;
    if (schedule.stage != npu::Stage::Bufferized)
      if (auto sheet = annotated(barrierSheet(view, {}, m_stop), "The barrier graph"))
        m_report.pictures.push_back(*sheet);
    if (auto sheet = annotated(memorySheet(view), "The memory map")) m_report.pictures.push_back(*sheet);
  }
  if (schedules.empty()) return;
  m_report.verdict = verdicts.join('\n');
  const npu::Target& target = schedules.front()->schedule.target;
  if (!target.architecture.empty()) m_target = toQString(target.name.empty() ? target.architecture : target.name);
  m_checkCommand = "irscope check schedule.mlir";
  if (!fallback->name.empty()) m_checkCommand += " --target " + toQString(joinCommand({fallback->name}));
}

void Gatherer::attachReproducer() {
  llvm::Expected<ReproducerFile> file = makeReproducer(m_request.trace, m_request.step);
  if (!file) return omit("A reproducer", file.takeError());
  const SnapshotPtr reproducer = m_redactor.redact(readMlir(std::move(file->text)));

  std::vector<std::string> command{"irscope-opt"};
  QStringList caveats;
  if (!m_settings) {
    caveats += "In place of irscope-opt, use the compiler that has this pass.";
  } else {
    const RunSettings& settings = *m_settings;
    if (!settings.compiler.isBuiltIn()) command = settings.compiler.commandFor(chosenTarget());
    for (const std::string& plugin : settings.compiler.plugins)
      caveats += "The run had the plugin " + shared(plugin) + " loaded.";
  }
  for (std::string& word : command) word = m_redactor.redact(word);
  llvm::append_range(command, std::array{"reproducer.mlir", "--run-reproducer"});
  for (const std::string& caveat : file->caveats) caveats += shared(caveat);
  if (m_redactor.constantCount() > 0)
    caveats += "The weights are left out, so a pass that reads them may act otherwise.";
  m_report.attachments.push_back(
      {"reproducer.mlir", reproducer->sourcePtr(), toQString(joinCommand(command)), caveats});
}

void Gatherer::attachText() {
  const SourceTextPtr& text = m_report.document->snapshot(side())->sourcePtr();
  if (!m_checkCommand.isEmpty()) return m_report.attachments.push_back({"schedule.mlir", text, m_checkCommand});
  const QString name = text->language() == Language::Mlir     ? "module.mlir"
                       : text->language() == Language::LlvmIr ? "module.ll"
                                                              : "module.mir";
  m_report.attachments.push_back({name, text, "irscope " + name});
}

QString Gatherer::privacy() const {
  const std::size_t count = m_redactor.constantCount();
  QString weights = QString("Weights are left out: %L1 %2.").arg(count).arg(count == 1 ? "constant" : "constants");
  if (count == 0)
    weights = m_request.disclosure.weights ? "Weights are included." : "No weights were found to leave out.";
  return weights +
         (m_request.disclosure.folders ? " Paths are given in full." : " Paths are given without their folders.") +
         " The ops, shapes, quantisation parameters and layer names of the model are included.";
}

} // namespace

Report gatherReport(const ReportRequest& request, const std::stop_token& stop) {
  return Gatherer(request, stop).gather();
}

} // namespace irscope
