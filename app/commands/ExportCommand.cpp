#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "app/features/pictures/Pictures.h"
#include "ir_model/npu/checks/TraceAnalysis.h"
#include "ir_model/snapshot/Symbols.h"
#include "ir_model/support/Failure.h"
#include "ir_model/workspace/Workspace.h"
#include "views/dataflow/FlowSheets.h"
#include "views/export/Stack.h"
#include "views/schedule/ScheduleSheets.h"
#include "views/support/Strings.h"
#include "views/text/DiffPicture.h"

namespace irscope {
namespace {

/// What was asked for, checked as far as it can be without reading the input.
struct Request {
  const QCommandLineParser& arguments;
  QString view, path;
  std::optional<ExportFormat> format; ///< None for a Chrome trace.
  TracePtr trace;
  StepId step = StepId::Input;
  std::string target;
  Marks marks; ///< The notes of a workspace.

  QString value(const char* option) const { return arguments.value(option); }
  /// The side that --select and --finding speak of.
  Side side() const { return value("side") == "before" ? Side::Before : Side::After; }
};

llvm::Error checkChoices(const QCommandLineParser& arguments) {
  const std::pair<const char*, QStringList> choices[] = {{"view", {"barriers", "cmx", "dataflow", "cfg", "diff"}},
                                                         {"side", {"after", "before", "both"}},
                                                         {"theme", {"light", "dark"}},
                                                         {"layout", {"lanes", "graph"}},
                                                         {"colour", {"engine", "layer"}}};
  for (const auto& [option, allowed] : choices)
    if (arguments.isSet(option) && !allowed.contains(arguments.value(option)))
      return failure("--{0} is one of {1}, not '{2}'", option, allowed.join(", ").toStdString(),
                     arguments.value(option).toStdString());
  if (!arguments.isSet("view")) return failure("say what to draw with --view barriers, cmx, dataflow, cfg or diff");
  if (!arguments.isSet("output")) return failure("name the file to write with -o, such as -o picture.svg");
  const QString view = arguments.value("view");
  const std::pair<const char*, QStringList> scopes[] = {{"layout", {"barriers"}},  {"longest-chain", {"barriers"}},
                                                        {"finding", {"barriers"}}, {"memory", {"cmx"}},
                                                        {"colour", {"cmx"}},       {"range", {"barriers", "cmx"}}};
  for (const auto& [option, views] : scopes)
    if (arguments.isSet(option) && !views.contains(view))
      return failure("--{0} does not apply to --view {1}", option, view.toStdString());
  return llvm::Error::success();
}

/// The first op on each line that --select names.
llvm::Expected<std::vector<OpId>> selectedOps(const Request& request, const Snapshot& snapshot, Side side) {
  std::vector<OpId> ops;
  if (side != request.side()) return ops;
  for (const QString& line : request.arguments.values("select")) {
    const IdRange<OpId> all = snapshot.ops();
    const auto op = std::find_if(all.begin(), all.end(),
                                 [&, wanted = line.toULongLong()](OpId id) { return snapshot.line(id) == wanted; });
    if (op == all.end()) return failure("--select {0}: no op starts on that line", line.toStdString());
    ops.push_back(*op);
  }
  return ops;
}

llvm::Expected<ScheduleView> scheduleView(const Request& request, Side side) {
  llvm::Expected<SnapshotPtr> snapshot = request.trace->snapshot(request.step, side);
  if (!snapshot) return snapshot.takeError();
  llvm::Expected<npu::Target> fallback = npu::fallbackTarget(*request.trace, request.step, request.target);
  if (!fallback) return fallback.takeError();
  const npu::AnalysisPtr analysis = npu::sharedAnalysis(*snapshot, *fallback);
  const QString name = request.value("function").remove(QRegularExpression("^@"));
  const std::optional<std::size_t> chosen = chooseSchedule(*analysis, name);
  if (!chosen) return failure("{0}: {1}", request.trace->name(), noScheduleMessage);
  if (const QStringList names = scheduleNames(*analysis); !name.isEmpty() && !names.contains(name))
    return failure("no schedule is named '{0}'; there are: {1}", name.toStdString(), names.join(", ").toStdString());
  ScheduleView view{std::make_shared<const ScheduleIndex>(analysis->schedules[*chosen]), side};
  if (llvm::Error error = selectedOps(request, **snapshot, side).moveInto(view.selected)) return error;
  return view;
}

llvm::Error keepRange(Sheet& sheet, const QString& range, const ScheduleIndex& index) {
  if (sheet.picture->zoom() == Zoom::Uniform)
    return failure("--range is for lanes and maps; for part of a graph, use --select LINE");
  bool fromIsNumber = false, toIsNumber = false;
  const auto from = static_cast<double>(range.section(':', 0, 0).toULongLong(&fromIsNumber));
  const auto to = static_cast<double>(range.section(':', 1).toULongLong(&toIsNumber));
  if (!fromIsNumber || !toIsNumber || from >= to || from >= index.length)
    return failure("--range is FROM:TO, ascending, within this schedule's {0} 0:{1}",
                   index.timeline.inCycles ? "cycles" : "levels", index.timeline.length);
  sheet.part = sheet.picture->home();
  sheet.part->setLeft(from);
  sheet.part->setRight(to);
  return llvm::Error::success();
}

llvm::Expected<Sheet> wholeSheet(const Request& request, const ScheduleView& view) {
  if (request.view == "cmx")
    return memorySheet(
        view, {request.value("memory"), request.value("colour") == "layer" ? Colouring::Layer : Colouring::Engine});
  if (request.arguments.isSet("finding")) {
    const std::vector<npu::Finding>& findings = view.index->checked->findings;
    const std::size_t number = request.value("finding").toULongLong();
    if (number == 0 || number > findings.size())
      return failure("there is no finding {0}: @{1} has {2}", request.value("finding").toStdString(),
                     view.index->schedule.name, findings.size());
    return findingSheet(view, findings[number - 1]);
  }
  BarrierOptions options{.longestChain = request.arguments.isSet("longest-chain"), .focus = view.selected};
  if (request.arguments.isSet("layout"))
    options.layout = request.value("layout") == "lanes" ? BarrierLayout::Lanes : BarrierLayout::Graph;
  else if (request.format == ExportFormat::Dot)
    options.layout = BarrierLayout::Graph;
  else if (request.arguments.isSet("range"))
    options.layout = BarrierLayout::Lanes;
  return barrierSheet(view, options);
}

llvm::Expected<Sheet> sheetOfSide(const Request& request, const ScheduleView& view) {
  llvm::Expected<Sheet> sheet = wholeSheet(request, view);
  if (!sheet) return sheet;
  for (const OpId op : view.selected) sheet->marks.selected.push_back(view.subjectOf(op));
  if (request.arguments.isSet("range"))
    if (llvm::Error error = keepRange(*sheet, request.value("range"), *view.index)) return error;
  return sheet;
}

llvm::Expected<Sheet> scheduleSheet(const Request& request) {
  llvm::Expected<ScheduleView> view = scheduleView(request, request.side());
  if (!view) return view.takeError();
  if (request.value("side") != "both") return sheetOfSide(request, *view);

  llvm::Expected<ScheduleView> before = scheduleView(request, Side::Before);
  if (!before) return before.takeError();
  view->diff = before->diff = computeDiff(before->index->schedule.snapshot, view->index->schedule.snapshot);
  llvm::Expected<Sheet> upper = sheetOfSide(request, *before);
  if (!upper) return upper;
  llvm::Expected<Sheet> lower = sheetOfSide(request, *view);
  if (!lower) return lower;
  Sheet both = stacked("Before", *upper, "After", *lower);
  both.marks.selected = lower->marks.selected;
  return both;
}

llvm::Expected<Sheet> stepDiffSheet(const Request& request) {
  if (request.step == StepId::Input)
    return failure("{0} has no steps to compare; give a pass log or a workspace", request.trace->name());
  llvm::Expected<SnapshotPtr> before = request.trace->snapshot(request.step, Side::Before);
  if (!before) return before.takeError();
  llvm::Expected<SnapshotPtr> after = request.trace->snapshot(request.step, Side::After);
  if (!after) return after.takeError();
  std::vector<Subject> noted;
  for (const Callout& note : request.marks.notes) noted.push_back(note.subject);
  return diffSheet(*before, *after, noted);
}

/// The op that defines the symbol that --function names.
llvm::Expected<OpId> namedFunction(const Request& request, const Snapshot& snapshot) {
  const std::string name = request.value("function").remove(QRegularExpression("^@")).toStdString();
  for (const OpId op : snapshot.ops())
    if (!snapshot.op(op).regions.empty() && symbolOf(snapshot, op) == name) return op;
  return failure("{0} defines no function named '{1}'", request.trace->name(), name);
}

llvm::Expected<Sheet> graphSheet(const Request& request) {
  FlowSource source{.side = request.side()};
  if (llvm::Error error = request.trace->snapshot(request.step, source.side).moveInto(source.snapshot)) return error;
  if (request.value("side") == "both") {
    if (request.view == "cfg") return failure("--side both does not apply to --view cfg");
    llvm::Expected<SnapshotPtr> before = request.trace->snapshot(request.step, Side::Before);
    if (!before) return before.takeError();
    source.diff = computeDiff(*before, source.snapshot);
  }
  FlowPart part;
  if (llvm::Error error = selectedOps(request, *source.snapshot, source.side).moveInto(part.focus)) return error;
  if (request.arguments.isSet("function"))
    if (llvm::Error error = namedFunction(request, *source.snapshot).moveInto(part.function)) return error;
  llvm::Expected<Sheet> sheet = request.view == "cfg" ? cfgSheet(source, part) : dataflowSheet(source, part);
  if (!sheet) return sheet;
  for (const OpId op : part.focus) sheet->marks.selected.push_back({source.side, op});
  return sheet;
}

llvm::Expected<Sheet> sheetOf(const Request& request) {
  if (request.view == "barriers" || request.view == "cmx") return scheduleSheet(request);
  if (request.view == "diff") return stepDiffSheet(request);
  return graphSheet(request);
}

llvm::Expected<QByteArray> contentsOf(const Request& request) {
  if (!request.format) {
    const Activity activity("Tracing the schedule");
    llvm::Expected<ScheduleView> view = scheduleView(request, request.side());
    if (!view) return view.takeError();
    return chromeTrace(*view->index);
  }
  llvm::Expected<Sheet> sheet = during("Laying out", [&] { return sheetOf(request); });
  if (!sheet) return sheet.takeError();
  llvm::append_range(sheet->marks.notes, request.marks.notes);
  if (request.side() == Side::Before) sheet->facts.prepend("before the step");
  sheet->facts = factsOf(*request.trace, request.step) + sheet->facts;
  if (const QString coverage = coverageOf(*sheet); !coverage.isEmpty() && request.format != ExportFormat::Dot)
    llvm::errs() << "irscope: " << coverage.toStdString() << '\n';
  const Activity activity("Drawing");
  return render(*sheet, *request.format, request.value("theme") == "dark" ? Theme::dark() : Theme::light());
}

llvm::Expected<ExitStatus> runExport(const QCommandLineParser& arguments) {
  if (llvm::Error error = checkChoices(arguments)) return error;
  Request request{arguments, arguments.value("view"), arguments.value("output")};
  if (request.view != "barriers" || !request.path.endsWith(".json", Qt::CaseInsensitive))
    if (llvm::Error error = formatOf(request.path).moveInto(request.format)) return error;
  llvm::Expected<Workspace> input = openArgument(arguments);
  if (!input) return input.takeError();
  request.trace = input->trace;
  request.target = arguments.isSet("target") ? arguments.value("target").toStdString() : input->target;
  if (llvm::Error error = chosenStep(arguments, *request.trace).moveInto(request.step)) return error;
  for (const Side side : {Side::After, Side::Before})
    request.marks.addNotes(side, placeAnnotations(input->annotations, request.trace, request.step, side));
  llvm::Expected<QByteArray> contents = contentsOf(request);
  if (!contents) return contents.takeError();
  if (llvm::Error error = writeFile(request.path, *contents)) return error;
  return ExitStatus::Fine;
}

} // namespace

Command exportCommand() {
  return {
      .name = "export",
      .inputs = "INPUT",
      .summary = "Draw a schedule, a graph or a diff into a file",
      .example = "irscope export schedule.mlir --view cmx -o cmx.svg",
      .options =
          {{"view", "What to draw: barriers, cmx, dataflow, cfg or diff.", "VIEW"},
           {{"o", "output"},
            "The file to write: .svg, .png, .pdf, .dot for graphs, or .json for a Chrome trace of the barriers view.",
            "FILE"},
           stepOption(),
           inputOption(),
           {"side", "after (the default) or before the step, or both, with the differences marked.", "SIDE"},
           {"theme", "light (the default) or dark.", "THEME"},
           {"function", "The function to draw.", "NAME"},
           {"select", "Select the op on this line; may be repeated. A large graph shows its neighbourhood.", "LINE"},
           {"target", "The target, for a schedule that declares none.", "T"},
           {"range", "barriers, cmx: only these levels or cycles.", "FROM:TO"},
           {"layout", "barriers: lanes or graph. By default a graph, if the schedule is small.", "LAYOUT"},
           {"longest-chain", "barriers: mark the longest chain."},
           {"finding", "barriers: just what the Nth finding of `irscope check` involves.", "N"},
           {"memory", "cmx: one memory, such as \"CMX 1\" or DDR.", "NAME"},
           {"colour", "cmx: by engine (the default) or layer.", "BY"}},
      .draws = true,
      .run = runExport};
}

} // namespace irscope
