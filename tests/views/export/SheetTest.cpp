#include "views/export/Sheet.h"

#include "tests/support/Files.h"
#include "tests/views/export/SvgText.h"
#include "tests/views/graphviz/SampleGraphs.h"

namespace irscope::test {
namespace {

QByteArray rendered(const Sheet& sheet, ExportFormat format, const Theme& theme = Theme::light()) {
  return llvm::cantFail(render(sheet, format, theme));
}

/// The text stands in every place that holds text, each time with a letter that tells the place.
Sheet sheetFullOf(const QString& text) {
  Graph graph = chainGraph(2);
  graph.nodes[0] = {"T" + text, {"D" + text}, "P" + text, nodeSubject(0)};
  graph.nodes[0].group = 0;
  graph.groups = {{"G" + text}};
  graph.edges[0].label = "E" + text;
  graph.legend = {{"L" + text}};
  return {drawn(graph), "H" + text, {"F" + text}, {.notes = {{NoteKind::Text, "N" + text, nodeSubject(1)}}}};
}

TEST_CASE("Awkward text stays text in SVG and DOT", "[export]") {
  const QString text = GENERATE(as<QString>(), "<script>x</script>]]>", R"("q" 'q' \N \l \)", "a|b {c} &amp; %1 %2",
                                "слой 卷积 طبقة 😀");
  const Sheet sheet = sheetFullOf(text);
  const QByteArray svg = rendered(sheet, ExportFormat::Svg);

  QProcess dot;
  dot.start("dot", {"-Tsvg"});
  dot.write(rendered(sheet, ExportFormat::Dot));
  dot.closeWriteChannel();
  REQUIRE(dot.waitForFinished());
  REQUIRE(dot.exitCode() == 0);

  for (const QString& shown : {svgText(svg), svgText(dot.readAllStandardOutput())})
    for (const QChar place : QString("TDGELHFN")) {
      CAPTURE(place.toLatin1(), shown.toStdString());
      CHECK(shown.split('\n').contains(place + text));
    }
  CHECK(svgText(svg, u"title").contains("P" + text));
  CHECK_FALSE(svg.contains("<script"));
}

TEST_CASE("Characters that XML cannot hold become visible signs", "[export]") {
  const QString text = QString("a\x01") + QChar(0) + QChar(0xd800) + QChar(0xffff);
  CHECK(svgText(rendered(sheetFullOf(text), ExportFormat::Svg)).contains("Na␁␀��"));
}

TEST_CASE("PNG and PDF hold the whole page in the theme asked for", "[export]") {
  const Sheet sheet = sheetFullOf("x");
  for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
    const QImage image = QImage::fromData(rendered(sheet, ExportFormat::Png, *theme));
    REQUIRE(image.height() > sheet.picture->bounds().height());
    CHECK(image.pixelColor(0, 0) == theme->background);
    const std::span pixels(reinterpret_cast<const QRgb*>(image.constBits()), image.width() * image.height());
    CHECK(llvm::is_contained(pixels, theme->noteFill.rgb()));
  }
  const QByteArray pdf = rendered(sheet, ExportFormat::Pdf);
  CHECK(pdf.startsWith("%PDF"));
  CHECK(pdf.contains("/ToUnicode")); // Its text can be searched and copied.
}

TEST_CASE("A part has only its own nodes and notes, and says that it is a part", "[export]") {
  Sheet sheet{drawn(chainGraph(30)), "Chain"};
  sheet.marks.notes = {{NoteKind::Text, "near", nodeSubject(20)},
                       {NoteKind::Text, "far", nodeSubject(2)},
                       {NoteKind::Text, "on the step"}};
  CHECK(coverageOf(sheet).isEmpty());
  sheet.part = sheet.picture->surroundings(*sheet.picture->locate(nodeSubject(20)));
  const QStringList shown = svgText(rendered(sheet, ExportFormat::Svg)).split('\n');
  const QByteArray dot = rendered(sheet, ExportFormat::Dot);
  for (const char* present : {"n20", "near", "on the step"}) CHECK((shown.contains(present) && dot.contains(present)));
  for (const char* absent : {"n10", "far"}) CHECK_FALSE((shown.contains(absent) || dot.contains(absent)));
  CHECK(shown.filter("Part of the picture").size() == 1);
}

TEST_CASE("A file that cannot be written is named, as is an unknown format", "[export]") {
  const TempFolder folder;
  const QString path = QString::fromStdString(folder.path() / "missing" / "a.svg");
  CHECK(llvm::StringRef(llvm::toString(writeFile(path, "x"))).contains("missing/a.svg"));
  CHECK(llvm::StringRef(llvm::toString(formatOf("a.jpg").takeError())).contains(".svg, .png, .pdf or .dot"));
  CHECK(llvm::cantFail(formatOf("a.b/PICTURE.PNG")) == ExportFormat::Png);
}

} // namespace
} // namespace irscope::test
