#include "app/commands/CommandLine.h"

#include "app/commands/Commands.h"
#include "ir_model/support/Memory.h"

#include <QFileInfo>
#include <QGuiApplication>
#include <QLoggingCategory>

namespace irscope {
namespace {

std::vector<Command> allCommands() {
  return {infoCommand(),  stepsCommand(), showCommand(),   diffCommand(),   findCommand(),
          checkCommand(), runCommand(),   reduceCommand(), exportCommand(), reportCommand()};
}

void printOverview(std::span<const Command> commands) {
  llvm::outs()
      << "Usage: irscope [INPUT [OTHER]]    open the window; with two inputs, compare them\n"
         "       irscope COMMAND ...        needs no display\n\n"
         "INPUT is MLIR or LLVM IR, a pass log, a folder of dumps, a .irscope workspace, or - for standard input.\n\n"
         "Commands:\n";
  for (const Command& command : commands)
    llvm::outs() << llvm::formatv("  {0,-8}{1}\n", command.name.toStdString(), command.summary.toStdString());
  llvm::outs() << "\nExit status: 0 fine, 1 something found, 2 could not do the job.\n"
                  "irscope COMMAND --help shows a command's options and an example.\n";
}

void printHelp(const Command& command, const QCommandLineParser& parser) {
  // Qt's usage line has no place for the subcommand, so only its table of options is used.
  const QString help = parser.helpText();
  const QString text =
      QString("Usage: irscope %1 %2 [options]\n%3\n\n%4\nExample:\n  %5\n")
          .arg(command.name, command.inputs, command.summary, help.mid(help.indexOf("Options:")), command.example);
  llvm::outs() << text.toStdString();
}

llvm::Expected<ExitStatus> parseAndRun(const Command& command) {
  QCommandLineParser parser;
  parser.addOptions(command.options);
  parser.addOption({{"h", "help"}, "Show this help."});
  const std::string seeHelp = "see irscope " + command.name.toStdString() + " --help";
  if (!parser.parse(QCoreApplication::arguments().mid(1)))
    return failure("{0} ({1})", parser.errorText().toStdString(), seeHelp);
  if (parser.isSet("help")) {
    printHelp(command, parser);
    return ExitStatus::Fine;
  }
  const auto inputs = parser.positionalArguments().size();
  if (inputs < command.minInputs || inputs > command.maxInputs)
    return failure("{0} takes {1} ({2})", command.name.toStdString(), command.inputs.toStdString(), seeHelp);
  return command.run(parser);
}

/// A full disk must not pass for success.
llvm::Error flushOutput() {
  llvm::outs().flush();
  const std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  return error ? failure("cannot write the output: {0}", error.message()) : llvm::Error::success();
}

int refuse(llvm::Error error) {
  llvm::errs() << "irscope: " << llvm::toString(std::move(error)) << '\n';
  return static_cast<int>(ExitStatus::Failed);
}

int run(const Command& command, int& argc, char** argv) {
  // Qt warns about a desktop session that a command does not need.
  QLoggingCategory::setFilterRules("default.warning=false");
  if (command.draws) qputenv("QT_QPA_PLATFORM", "offscreen");
  const std::unique_ptr<QCoreApplication> application =
      command.draws ? std::make_unique<QGuiApplication>(argc, argv) : std::make_unique<QCoreApplication>(argc, argv);
  llvm::Expected<ExitStatus> status = withinMemory("this input", [&] { return parseAndRun(command); });
  llvm::Error error = llvm::joinErrors(status.takeError(), flushOutput());
  return error ? refuse(std::move(error)) : static_cast<int>(*status);
}

/// The command of which `word` is a misspelling, unless it names a file.
const Command* commandMeantBy(const QString& word, std::span<const Command> commands) {
  if (QFileInfo::exists(word)) return nullptr;
  const auto distance = [typed = word.toStdString()](const Command& command) {
    return llvm::StringRef(typed).edit_distance_insensitive(command.name.toStdString());
  };
  const Command& nearest = *std::ranges::min_element(commands, {}, distance);
  return distance(nearest) <= 2 ? &nearest : nullptr;
}

} // namespace

std::optional<int> runCommandLine(int& argc, char** argv) {
  QCoreApplication::setOrganizationName("irscope");
  QCoreApplication::setApplicationName("irscope");
  QCoreApplication::setApplicationVersion(IRSCOPE_VERSION);
  if (argc < 2) return std::nullopt;
  const QString first = QString::fromLocal8Bit(argv[1]);
  const std::vector<Command> commands = allCommands();
  if (const auto command = std::ranges::find(commands, first, &Command::name); command != commands.end())
    return run(*command, argc, argv);
  if (first == "--version")
    llvm::outs() << "IRScope " IRSCOPE_VERSION "\n";
  else if (first == "--help" || first == "-h" || (first == "help" && !QFileInfo::exists(first)))
    printOverview(commands);
  else if (const Command* meant = commandMeantBy(first, commands))
    return refuse(failure("there is no command or file named '{0}'; did you mean irscope {1}?", argv[1],
                          meant->name.toStdString()));
  else
    return std::nullopt;
  return 0;
}

} // namespace irscope
