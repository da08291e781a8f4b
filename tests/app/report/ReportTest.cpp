#include "tests/app/text/TextDriver.h"
#include "tests/support/LargeSchedule.h"
#include "tests/support/Programs.h"

#include <QtWidgets>

namespace irscope::test {
namespace {

const QString awkward = R"(<script>alert(1)</script> ]]> "q" 'a' \n | {x} %1 &amp; `c` 日本語)";

bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// The file that a report offers for download.
std::string attachment(const std::string& html, const QString& name) {
  const QRegularExpression link("download=\"" + name + "\" href=\"data:[^,]*,([^\"]*)\"");
  return QByteArray::fromBase64(link.match(QString::fromStdString(html)).captured(1).toLatin1()).toStdString();
}

std::string reportOn(const std::filesystem::path& input, std::vector<std::string> options = {}) {
  const TempFolder folder;
  options.insert(options.begin(), {"report", input, "-o", folder.path() / "r.html"});
  const ProgramResult result = runIrscope(options);
  CAPTURE(result.err);
  REQUIRE(result.status == 0);
  return readFile(folder.path() / "r.html");
}

constexpr std::string_view failingLog = R"(// -----// IR Dump Before CSE (cse) ('builtin.module' operation) //----- //
module {
  func.func @f() -> tensor<2xf32> {
    %0 = arith.constant dense<[1.2345, 6.789]> : tensor<2xf32> loc("/home/ann/secret/net.py":3:1)
    return %0 : tensor<2xf32>
  }
}

/home/ann/secret/net.py:3:1: error: no good
/home/ann/secret/net.py:3:1: note: see current operation: "arith.constant"() <{value = dense<[1.2345, 6.789]> : tensor<2xf32>}>
// -----// IR Dump After CSE Failed (cse) ('builtin.module' operation) //----- //
module {
}

)";

TEST_CASE("A report leaves out weights and folders, and its reproducer runs", "[report]") {
  const TempFolder folder;
  const auto log = folder.write("secret/passes.log", failingLog);
  const std::string html = reportOn(log, {"-m", "see /home/ann/secret/notes.txt"});
  CHECK(contains(html, "<h1>CSE (cse) failed on builtin.module</h1>"));
  CHECK(contains(html, "net.py:3:1: error: no good"));
  const std::string reproducer = attachment(html, "reproducer.mlir");
  for (const std::string& text : {html, reproducer, runIrscope({"report", log, "-o", "-"}).out}) {
    CHECK(contains(text, "net.py"));
    CHECK(!contains(text, "secret"));
    CHECK(!contains(text, "1.2345"));
  }
  const ProgramResult replay = runIrscopeOpt({"--run-reproducer"}, reproducer);
  CHECK(replay.err.empty());
  CHECK(contains(replay.out, "dense_resource<elided_1>"));

  const std::string whole = attachment(reportOn(log, {"--keep-weights", "--keep-paths"}), "reproducer.mlir");
  CHECK(contains(whole, "dense<[1.2345, 6.789]> : tensor<2xf32> loc(\"/home/ann/secret/net.py\":3:1)"));
}

TEST_CASE("A report on a saved run gives its pipeline and target", "[report]") {
  const TempFolder folder;
  const auto workspace = folder.path() / "run.irscope";
  REQUIRE(runIrscope({"run", projectFile("resources/samples/conv-block.mlir"), "--pipeline", "cse,canonicalize",
                      "--target", "NPU40XX", "--save", workspace})
              .status == 0);
  const std::string summary = runIrscope({"report", workspace, "--step", "2", "-o", "-"}).out;
  CHECK(contains(summary, "**Pipeline:** builtin.module(cse,canonicalize)"));
  CHECK(contains(summary, "**Target:** NPU40XX"));
}

TEST_CASE("The report command says what is wrong with a request", "[report]") {
  const auto sample = projectFile("resources/samples/race.mlir");
  for (const auto& [options, message] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{{{}, "name the report with -o"},
                                                                     {{"-o", "/no/such/folder/r.html"}, "cannot write"},
                                                                     {{"-o", "-", "--target", "TPU"}, "TPU"}}) {
    std::vector<std::string> arguments{"report", sample};
    llvm::append_range(arguments, options);
    const ProgramResult result = runIrscope(arguments);
    CHECK(result.status == 2);
    CHECK(contains(result.err, message));
  }
}

TEST_CASE("The Markdown summary keeps text as text", "[report]") {
  const std::string summary = runIrscope({"report", projectFile("resources/samples/race.mlir"), "-o", "-", "-m",
                                          "# *a* " + awkward.toStdString()})
                                  .out;
  QTextDocument document;
  document.setMarkdown(QString::fromStdString(summary));
  CHECK(document.toPlainText().contains("# *a* " + awkward));
}

/// Works the page in a frame, as a reader would, and prints what it saw as JSON.
constexpr std::string_view probe =
    R"(<!DOCTYPE html><meta charset=utf-8><pre></pre><iframe src=r.html width=1200 height=800></iframe>
<script>
onload = async () => {
  const view = frames[0], page = view.document, figure = page.querySelector("figure"), svg = figure.querySelector("svg");
  const seen = { text: page.body.innerText, pictureText: [...svg.querySelectorAll("text")].map((t) => t.textContent).join("") };
  const box = () => svg.getBoundingClientRect(), start = box();
  figure.dispatchEvent(new view.PointerEvent("pointerdown", { clientX: 50, clientY: 50 }));
  view.dispatchEvent(new view.PointerEvent("pointermove", { clientX: 80, clientY: 50 }));
  view.dispatchEvent(new view.PointerEvent("pointerup"));
  seen.pan = box().left - start.left;
  figure.dispatchEvent(new view.WheelEvent("wheel", { ctrlKey: true, deltaY: -200 }));
  seen.zoom = box().width / start.width;
  const targets = [...page.querySelectorAll("svg a")].map((a) => page.querySelector(a.getAttribute("href")));
  seen.brokenLinks = targets.filter((target) => !target).length;
  seen.linksToTask = targets.some((target) => target.textContent.includes("VPURT.Task"));
  seen.requests = view.performance.getEntriesByType("resource").length;
  const link = page.querySelector("a[download]");
  while (link.hasAttribute("data-deflated") && link.protocol != "blob:") await new Promise((go) => setTimeout(go, 20));
  seen.downloadSize = (await (await fetch(link.href)).blob()).size;
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>)";

/// Empty if Chromium is not installed.
std::optional<QJsonObject> seenInBrowser(const TempFolder& folder) {
  const QString chromium = QStandardPaths::findExecutable("chromium");
  if (chromium.isEmpty()) {
    WARN("chromium is not installed, so the page was not opened");
    return std::nullopt;
  }
  const ProgramResult result = runProgram(
      chromium.toStdString(),
      {"--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--disable-component-update",
       "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files", "--enable-logging=stderr",
       "--user-data-dir=" + (folder.path() / "profile").string(), "--virtual-time-budget=600000", "--dump-dom",
       "file://" + folder.write("probe.html", probe).string()});
  // The page's policy turns any request into an error on the console.
  CAPTURE(result.err);
  CHECK(!contains(result.err, "CONSOLE"));
  const QString json = QString::fromStdString(result.out).section("<pre>", 1).section("</pre>", 0, 0);
  const QJsonObject seen =
      QJsonDocument::fromJson(QTextDocumentFragment::fromHtml(json).toPlainText().toUtf8()).object();
  CHECK(seen["requests"].toInt(-1) == 0);
  CHECK(seen["brokenLinks"].toInt(-1) == 0);
  CHECK(seen["linksToTask"].toBool());
  CHECK(seen["pan"].toDouble() == 30);
  CHECK(seen["zoom"].toDouble() > 1.5);
  return seen;
}

TEST_CASE("A report made in the window shows the race and the note in a browser", "[report]") {
  TextDriver user;
  const std::string schedule = readFile(projectFile("resources/samples/race.mlir"));
  user.openText(schedule + "t.weights dense<[1.2345, 6.789]>\n");
  user.view.goTo(user.placeOf("VPURT.Task updates(%loaded1"));
  user.writeNote(awkward);

  user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_E);
  auto& summary = user.find<QPlainTextEdit>("report-summary");
  auto& save = user.find<QPushButton>("report-save");
  const auto previewedText = [&] {
    waitUntil([&] { return save.isEnabled(); }, "the preview");
    return std::string(
        user.find<QDialog>("report-dialog").findChild<TextPane*>()->content().snapshots.after->source().bytes());
  };
  CHECK(!contains(previewedText(), "1.2345"));
  QTest::keyClick(&user.find<QCheckBox>("report-weights"), Qt::Key_Space);
  CHECK(!save.isEnabled());
  CHECK(contains(previewedText(), "1.2345"));
  QTest::mouseClick(&user.find<QPushButton>("report-copy"), Qt::LeftButton);
  CHECK(QGuiApplication::clipboard()->text() == summary.toPlainText());
  CHECK(summary.toPlainText().startsWith("## Race in CMX 0"));

  answerFileDialog(user.folder.path() / "r.html");
  QTest::mouseClick(&save, Qt::LeftButton);
  waitUntil([&] { return std::filesystem::exists(user.folder.path() / "r.html"); }, "the report");
  const std::optional<QJsonObject> seen = seenInBrowser(user.folder);
  if (!seen) return;
  CHECK((*seen)["text"].toString().contains(awkward));
  CHECK((*seen)["pictureText"].toString().remove(' ').contains(QString(awkward).remove(' ')));
}

TEST_CASE("The report on a large schedule stays small, and its download is whole", "[report][.][slow]") {
  const TempFolder folder;
  const std::string schedule = largeSchedule(10'000, 2);
  const std::string html = reportOn(folder.write("in.mlir", schedule), {"--keep-weights", "--keep-paths"});
  CHECK(html.size() < 5'000'000);
  folder.write("r.html", html);
  if (const auto seen = seenInBrowser(folder)) CHECK((*seen)["downloadSize"].toInteger() == std::ssize(schedule));
}

} // namespace
} // namespace irscope::test
