#include "ir_model/diff/Alignment.h"
#include "ir_model/diff/Sequences.h"
#include "ir_model/diff/Summary.h"
#include "ir_model/reader/Reader.h"
#include "tests/support/Catch.h"

#include <random>

namespace irscope::test {
namespace {

DiffPtr diffOf(std::string before, std::string after, DiffOptions options = {}, Language language = Language::Mlir) {
  return computeDiff(readSnapshot(SourceText::fromString(std::move(before), "a", language)),
                     readSnapshot(SourceText::fromString(std::move(after), "b", language)), options);
}

std::string summary(std::string before, std::string after, DiffOptions options = {}) {
  return summaryOf(*diffOf(std::move(before), std::move(after), options));
}

std::string function(const std::string& body) { return "func.func @f(%x: f32, %y: f32) {\n" + body + "return\n}\n"; }

/// The marked text of all changed ops on one side, with "|" between the ranges.
std::string marks(const Diff& diff, Side side) {
  std::vector<std::string> pieces;
  for (const OpId op : diff.snapshot(side)->ops())
    for (const ByteRange range : diff.differingRanges(side, op)) pieces.emplace_back(diff.snapshot(side)->text(range));
  return llvm::join(pieces, "|");
}

/// One character for each side of each row.
std::string layout(std::span<const AlignedRow> rows) {
  std::string picture;
  for (const AlignedRow& row : rows) {
    for (const Side side : {Side::Before, Side::After})
      picture += row.row(side) == AlignedRow::none ? '_' : "=+-~>"[indexOf(row.kindOn(side))];
    picture += ' ';
  }
  return picture;
}

} // namespace

TEST_CASE("Equal bytes are equal IR only while what they refer to is", "[diff]") {
  const std::string user = "t.func @f {\n  t.use %outer {a = #a, r = dense_resource<blob>}\n}\n";
  const auto text = [&](const char* alias, const char* outer, const char* blob) {
    return llvm::formatv("#a = {0}\nmodule {{\n{1}{2}}\n{{-# dialect_resources: {{ builtin: {{ blob: \"{3}\" } } #-}\n",
                         alias, outer, user, blob)
        .str();
  };
  const char* outer = "%outer = t.one\n%other = t.two\n";
  const std::string before = text("1", outer, "0x01");
  const auto changed = [&](const std::string& after) { return diffOf(before, after)->counts().changed; };
  CHECK(diffOf(before, before)->isEmpty());
  CHECK(changed(text("2", outer, "0x01")) == 1);
  CHECK(changed(text("1", outer, "0x02")) == 1);
  CHECK(changed(text("1", "%other = t.one\n%outer = t.two\n", "0x01")) == 1);
}

TEST_CASE("A diff is blind to spelling", "[diff]") {
  SECTION("names of values and blocks") {
    CHECK(summary("func.func @f(%a: i32) {\n%0:2 = t.two %a\ncf.br ^x(%0#1 : i32)\n^x(%b: i32):\nreturn %b : i32\n}",
                  "func.func @f(%0: i32) {\n  %p, %q = t.two %0 // note\n  cf.br ^bb1(%q : i32)\n^bb1(%1: i32):\n"
                  "  func.return %1 : i32\n}") == "no differences");
  }
  SECTION("aliases, nested and spelled out") {
    CHECK(summary("#m = affine_map<(d0) -> (d0)>\n!e = f32\n!t = memref<4x!e, #m>\n%0 = t.a : !t",
                  "#unused = 1\n%0 = t.a : memref<4xf32, affine_map<(d0) -> (d0)>>") == "no differences");
  }
  SECTION("a mnemonic that the printer leaves out") {
    const std::string aliased = "#l = #t.layout<a = 1>\n%0 = t.a layout(#l) : !t.iterator<#l>";
    CHECK(summary(aliased, "%0 = t.a layout(<a = 1>) : !t.iterator<<a = 1>>") == "no differences");
    CHECK(summary(aliased, "%0 = t.a layout(<a = 2>) : !t.iterator<<a = 1>>") == "1 t.a changed");
    CHECK(summary(aliased, "%0 = t.a layout(#t.other<a = 1>) : !t.iterator<<a = 1>>") == "1 t.a changed");
  }
  SECTION("an implicit module") {
    CHECK(summary(function(""), "module {\n" + function("") + "}") == "no differences");
    CHECK(summary(function(""), "module @m {\n" + function("") + "}") == "1 func.func moved, 1 module added");
  }
  SECTION("aliases that double at each of 200 levels") {
    std::string text = "#a0 = [1]\n";
    for (int level = 1; level <= 200; ++level) text += llvm::formatv("#a{0} = [#a{1}, #a{1}]\n", level, level - 1);
    text += "t.a {v = #a200}";
    CHECK(summary(text, text) == "no differences");
    CHECK(marks(*diffOf(text, "#a0 = [2]" + text.substr(9)), Side::After) == "#a200");
  }
}

TEST_CASE("Locations count only on request, unless they are attributes", "[diff]") {
  const std::string before = "func.func @f(%a: i32 loc(\"a\":1:1)) {\nt.a loc(#l)\n}\n#l = loc(\"x\")";
  const std::string after = "func.func @f(%a: i32 loc(\"a\":2:1)) {\nt.a loc(\"x\")\n}";
  CHECK(summary(before, after) == "no differences");
  CHECK(summary(before, after, {.locations = true}) == "1 func.func changed");
  CHECK(marks(*diffOf("t.a : tensor<512x1024xf32>", "t.a : tensor<256x512xf32>"), Side::After) == "256|512");
  CHECK(marks(*diffOf("t.a loc(\"x\")", "t.a loc(\"y\")", {.locations = true}), Side::After) == "\"y\"");
  CHECK(summary("t.a {at = loc(\"x\")}", "t.a {at = loc(\"y\")}") == "1 t.a changed");
}

TEST_CASE("Small differences are changes, marked exactly", "[diff]") {
  const auto check = [](const std::string& before, const std::string& after, const char* was, const char* is) {
    const DiffPtr diff = diffOf(before, after);
    CHECK(describe(diff->counts()) == "1 changed");
    CHECK(marks(*diff, Side::Before) == was);
    CHECK(marks(*diff, Side::After) == is);
  };
  check(function("t.a %x, %x\n"), function("t.a %x, %y\n"), "%x", "%y");
  check("%0 = t.a : tensor<4x8x2xf32>", "%0 = t.a : tensor<4x16x2xf32>", "8", "16");
  check("t.a {p = 1, q = #t.k<a = 2, b = 3>}", "t.a {p = 1, q = #t.k<a = 2, b = 4>}", "3", "4");
  check("#m = [1, 2]\nt.a {v = #m}", "#m = [1, 3]\nt.a {v = #m}", "#m", "#m");
  check("#m = [1, 2]\nt.a {v = #m, w = 1}", "t.a {v = [1, 2], w = 2}", "1", "2");
  check("t.a {\n^bb0(%a: i32):\nt.b\n}", "t.a {\n^bb0(%a: i64):\nt.b\n}", "i32", "i64");
  check("t.a %nowhere", "t.a %elsewhere", "%nowhere", "%elsewhere");
  const std::string digits(100000, '0');
  check("t.c dense<\"0x" + digits + "1" + digits + "\">", "t.c dense<\"0x" + digits + "7" + digits + "\">", "1", "7");
}

TEST_CASE("Swapped operands are a change, even between twins", "[diff]") {
  CHECK(summary(function("t.sub %x, %y\n"), function("t.sub %y, %x\n")) == "1 t.sub changed");
  const std::string twins = "%a = t.alloc : i8\n%b = t.alloc : i8\n";
  CHECK(summary(function(twins + "t.copy %a, %b\n"), function(twins + "t.copy %b, %a\n")) == "1 t.copy changed");
  const std::string blocks = "\n^a:\nt.one\n^b:\nt.two\n}";
  CHECK(summary("t.f {\nt.br ^a, ^b" + blocks, "t.f {\nt.br ^b, ^a" + blocks) == "1 t.br changed");
}

TEST_CASE("Text outside ops counts", "[diff]") {
  const auto withResource = [](const std::string& value) {
    return "t.c dense_resource<w> : i8\n{-#\n dialect_resources: {\n builtin: {\n w: \"" + value + "\"\n}\n}\n#-}\n";
  };
  CHECK(summary(withResource("0x01"), withResource("0x01")) == "no differences");
  CHECK(summary(withResource("0x01"), withResource("0x02")) == "1 t.c changed, 1 line outside ops differs");
  CHECK(!diffOf(function("%0 = = 1\n"), function("%0 = = 2\n"))->isEmpty());
  CHECK(!diffOf("t.a\n) 1\n", "t.a\n) 2\n")->isEmpty());

  const DiffPtr machine = diffOf("bb.0:\n%1 = MOV 1\nRET", "bb.0:\n%1 = MOV 2\nNOP\nRET", {}, Language::MachineIr);
  CHECK(summaryOf(*machine) == "3 lines differ");
  CHECK(layout(sideBySideRows(*machine)) == "== -+ _+ == ");
}

TEST_CASE("LLVM IR is compared by structure too", "[diff]") {
  const auto module = [](int first, std::map<std::string, std::string> edits = {}) {
    std::string text = llvm::formatv(R"(define i32 @f(i1 %{0}) #{0} !dbg !{3} {{
  br i1 %{0}, label %{2}, label %{3}
{2}: ; preds = %{1}
  br label %{3}, !llvm.loop !{0}
{3}:
  %{4} = phi i32 [ 1, %{1} ], [ 2, %{2} ]
  %r = tail call i32 @g(i32 %{4}), !dbg !{3}, !range !{2}
  ret i32 %r
}
attributes #{0} = {{ nounwind }
!llvm.ident = !{{!{4}}
!{0} = distinct !{{!{0}, !{1}}
!{1} = !{{!"llvm.loop.mustprogress"}
!{2} = !{{i32 0, i32 9}
!{3} = !DILocation(line: {0})
!{4} = !{{!"clang"}
)",
                                     first, first + 1, first + 2, first + 3, first + 4);
    for (const auto& [from, to] : edits) text.replace(text.find(from), from.size(), to);
    return text;
  };
  const auto after = [&](std::string text) {
    return summaryOf(*diffOf(module(0), std::move(text), {}, Language::LlvmIr));
  };
  CHECK(after(module(10)) == "no differences");
  CHECK(after(module(0, {{"[ 1, %1 ], [ 2, %2 ]", "[ 1, %2 ], [ 2, %1 ]"}})) == "1 phi changed");
  CHECK(after(module(10, {{"tail ", ""}})) == "1 call changed");
  CHECK(after(module(10, {{"i32 9", "i32 8"}})) == "1 call changed");
  CHECK(after(module(10, {{"mustprogress", "unroll.disable"}})) == "1 br changed");
  CHECK(after(module(10, {{"nounwind", "cold"}})) == "1 define changed");
  CHECK(after(module(10, {{"clang", "rustc"}})) == "2 lines outside ops differ");
}

TEST_CASE("What passes do is told in their own terms", "[diff]") {
  SECTION("hoisting") {
    CHECK(summary(function("t.loop {\n%0 = t.a %x\nt.b %0\nt.yield\n}\n"),
                  function("%0 = t.a %x\nt.loop {\nt.b %0\nt.yield\n}\n")) == "1 t.a moved");
  }
  SECTION("merging duplicates keeps the first") {
    const DiffPtr diff = diffOf(function("%0 = t.a %x\n%1 = t.a %x\nt.b %0\nt.c %1\nt.d %1\n"),
                                function("%0 = t.a %x\nt.b %0\nt.c %0\nt.d %0\n"));
    CHECK(describe(diff->counts()) == "1 removed, 2 changed");
    CHECK(diff->kind(Side::Before, OpId{2}) == ChangeKind::Removed);
  }
  SECTION("replacing a loop keeps its body") {
    const DiffPtr diff = diffOf(function("a.for {\nt.b %x\nt.c %y\n}\n"), function("s.for {\nt.b %x\nt.c %y\n}\n"));
    CHECK(describe(diff->counts()) == "1 added, 1 removed, 2 moved");
    CHECK(layout(sideBySideRows(*diff)) == "== -+ >> >> -+ == == ");
  }
  SECTION("dropping an argument leaves the users of the others alone") {
    CHECK(summary("func.func @f(%a: i8, %b: f32) {\nt.a %b\n}", "func.func @f(%a: f32) {\nt.a %a\n}") ==
          "1 func.func changed");
  }
  SECTION("reordering functions") {
    const std::string other = "func.func @g() {\nreturn\n}\n";
    const DiffPtr diff = diffOf(function("t.a\n") + other, other + function("t.a\n"));
    CHECK(summaryOf(*diff) == "1 func.func moved");
    CHECK(layout(sideBySideRows(*diff)) == "_> _> _> == == == == >_ >_ >_ ");
  }
}

TEST_CASE("Rows line up side by side and in one column", "[diff]") {
  const DiffPtr diff = diffOf("// a\n" + function("t.a 1\nt.b\nt.c\n"), function("t.a 2\nt.c\nt.d\n"));
  const std::vector<AlignedRow> rows = sideBySideRows(*diff);
  CHECK(layout(rows) == "=_ == ~~ -_ == _+ == == ");
  CHECK(layout(unifiedRows(rows)) == "=_ == ~_ -_ _~ == _+ == == ");
  CHECK(hunksOf(rows).size() == 2);
  CHECK(hunksOf(rows, 1).size() == 1);
}

TEST_CASE("Edits among thousands of identical ops are found exactly", "[diff]") {
  const auto chain = [](auto lineFor) {
    std::string body = "%v0 = t.start\n";
    for (int index = 1; index < 5000; ++index) body += lineFor(index);
    return function(body + "t.end %v4999\n");
  };
  const auto plain = [](int index) { return llvm::formatv("%v{0} = t.neg %v{1} : f32\n", index, index - 1).str(); };
  const auto with = [&](const std::map<int, std::string>& lines) {
    return summary(chain(plain),
                   chain([&](int index) { return lines.contains(index) ? lines.at(index) : plain(index); }));
  };
  CHECK(with({{900, "%extra = t.neg %v899 : f32\n" + plain(900)}}) == "1 t.neg added");
  CHECK(with({{900, "%v900 = t.neg %v897 : f32\n"}}) == "1 t.neg changed");
  CHECK(with({{900, "%v900 = t.neg %v899 : f64\n"}, {4000, "%v4000 = t.neg %v3999 : f64\n"}}) == "2 t.neg changed");
}

TEST_CASE("A stopped diff gives nothing", "[diff]") {
  std::stop_source stop;
  stop.request_stop();
  CHECK(computeDiff(readMlir("t.a"), readMlir("t.b"), {}, stop.get_token()) == nullptr);
}

TEST_CASE("Common subsequences are valid, and the longest where few edits part the sequences", "[diff]") {
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    const bool isLong = trial % 50 == 0;
    std::vector<Hash> before(random() % (isLong ? 3000 : 30)), after(random() % (isLong ? 3000 : 30));
    for (Hash& element : llvm::concat<Hash>(before, after)) element = 2 * (random() % 5);
    const std::vector<IndexPair> pairs = commonSubsequence(before, after);
    REQUIRE(std::ranges::all_of(pairs, [&](IndexPair pair) { return before[pair.before] == after[pair.after]; }));
    REQUIRE(std::ranges::adjacent_find(pairs, [](IndexPair left, IndexPair right) {
              return left.before >= right.before || left.after >= right.after;
            }) == pairs.end());
    if (isLong) continue;
    std::vector longest(before.size() + 1, std::vector<std::size_t>(after.size() + 1));
    for (std::size_t x = 0; x < before.size(); ++x)
      for (std::size_t y = 0; y < after.size(); ++y)
        longest[x + 1][y + 1] =
            before[x] == after[y] ? longest[x][y] + 1 : std::max(longest[x][y + 1], longest[x + 1][y]);
    REQUIRE(pairs.size() == longest.back().back());
  }
}

} // namespace irscope::test
