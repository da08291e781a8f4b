#include "ir_model/reader/Reader.h"
#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <random>

namespace irscope::test {
namespace {

/// "a(2){b c}": op names, nested in braces, each with the lines that define its operands.
std::string outline(const Snapshot& snapshot, Snapshot::Siblings ops) {
  std::string text;
  for (const OpId op : ops) {
    text += (text.empty() ? "" : " ") + std::string(snapshot.name(op));
    std::vector<std::string> lines;
    for (const UseId use : snapshot.op(op).uses) {
      const ValueId value = snapshot.use(use).value;
      lines.push_back(value == ValueId::None
                          ? "?"
                          : std::to_string(snapshot.source().positionAt(snapshot.value(value).name.begin).line));
    }
    if (!lines.empty()) text += "(" + llvm::join(lines, ",") + ")";
    for (const RegionId region : snapshot.op(op).regions) {
      std::vector<std::string> blocks;
      for (BlockId block = snapshot.region(region).entry; block != BlockId::None; block = snapshot.block(block).next)
        blocks.push_back(outline(snapshot, snapshot.opsIn(block)));
      text += "{" + llvm::join(blocks, "|") + "}";
    }
  }
  return text;
}

/// The outline, then each diagnostic with its line.
std::string read(std::string text) {
  const SnapshotPtr snapshot = readMlir(std::move(text));
  std::string result = outline(*snapshot, snapshot->children(OpId::None));
  for (const Diagnostic& each : snapshot->diagnostics())
    result += llvm::formatv("; {0} {1}: {2}", nameOf(each.severity),
                            snapshot->source().positionAt(each.where.begin).line, each.message);
  return result;
}

std::string typeOfLastValue(const std::string& op) {
  const SnapshotPtr snapshot = readMlir(op);
  return std::string(typeOf(*snapshot, snapshot->op(OpId{0}).results[snapshot->op(OpId{0}).results.size() - 1]));
}

/// What every snapshot promises, whatever the text.
bool holdsInvariants(const Snapshot& snapshot) {
  for (const OpId id : snapshot.ops()) {
    const Op& op = snapshot.op(id);
    const bool isOrdered = op.text.begin <= op.nameText.begin && op.nameText.end <= op.locationBegin &&
                           op.locationBegin <= op.text.end && op.text.end <= snapshot.source().bytes().size();
    const bool isNested =
        op.parent == OpId::None || (snapshot.encloses(op.parent, id) && op.text.end <= snapshot.op(op.parent).text.end);
    if (!isOrdered || !isNested || snapshot.opAt(op.text.begin) != id) return false;
    for (const UseId use : op.uses)
      if (snapshot.use(use).user != id) return false;
    attributesOf(snapshot, id);
    layerOf(snapshot, id);
    symbolOf(snapshot, id);
  }
  for (const ValueId value : snapshot.values()) typeOf(snapshot, value);
  return true;
}

} // namespace

TEST_CASE("Ops end where the next one starts", "[reader]") {
  CHECK(read("%a = x.y\n%b = x.z\n  ins(%a : i32)\nouts(%a : i32)\n  -> i32\nx.w %a,\n%b") == "x.y x.z(1,1) x.w(1,2)");
  CHECK(read("x.f {\n  DPUTask {a = 1}\n  DPUTask {a = 2}\n} PPE : {\n  Other \"n\"\n  return\n}") ==
        "x.f{DPUTask DPUTask}{Other return}");
  CHECK(read("x.f {\n  x.switch\n  case 1 {\n    x.a\n  }\n  default {\n    x.b\n  }\n}") == "x.f{x.switch{x.a}{x.b}}");
  CHECK(read("x.a {s = \"} // {\"} // %no {\nx.b <{set = affine_set<(d0) : (d0 >= 0, d0 <= 4)>}>") == "x.a x.b");
  CHECK(read("x.f {\n  %0 = x.a\n  %1 = x.b %0  %2 = x.c %1  return %1\n}") == "x.f{x.a x.b(2) x.c(3) return(3)}");
  CHECK(read("x.f {\n  x.launch\n      module(@m) {\n    x.a\n  }\n}") == "x.f{x.launch{x.a}}");
  CHECK(read("x.f {\n  x.a\n  do {\n    x.b\n  } while {\n  }\n  x.while {\n  }\n  do {\n  }\n}") ==
        "x.f{x.a do{x.b}{} x.while{}{}}");
  CHECK(read("x.f {\n%a = x.a\nx.tile <- (%a)\nreturn\n}") == "x.f{x.a x.tile(2) return}");
}

TEST_CASE("Braces are told apart", "[reader]") {
  CHECK(read("%n = x.c\nx.a {unit} {k = 1} : !x.r<*>{%n}") == "x.c x.a(1)");
  CHECK(read("x.a attributes {x.flag} { x.yield } {after = 1}") == "x.a{x.yield}");
  CHECK(read("\"x.a\"() <{p = 1}> ({\n^bb0(%a: i32):\n  \"x.b\"(%a) {} : (i32) -> ()\n}, {}) {d} : () -> ()") ==
        "x.a{x.b(2)}{}");
  CHECK(read("x.a : i32\n{\n  x.b\n}") == "x.a{x.b}");
  CHECK(read("module @attributes {\n  x.b\n}") == "module{x.b}");
  CHECK(read("x.call @f() {will_return} : () -> ()\nx.f {x.Return}") == "x.call x.f{x.Return}");
  CHECK(read("module {\nx.a\n// -----\nx.b\n}") == "module{x.a x.b}");
}

TEST_CASE("Names are scoped as in MLIR", "[reader]") {
  CHECK(read("x.graph {\n  x.use %late\n  %late = x.def\n}") == "x.graph{x.use(3) x.def}");
  CHECK(read("x.if {\n  %v = x.a\n} else {\n  %v = x.b\n  x.c %v\n}\nx.d %v") ==
        "x.if{x.a}{x.b x.c(4)} x.d(?); error 7: %v is not defined");
  CHECK(read("%r:2, %s-1 = x.a\nx.b %r#1, %s-1, %r#2") == "x.a x.b(1,1,?); error 2: %r#2 is not defined");
  CHECK(read("%a = x.a\n// -----\nx.b %a") == "x.a x.b(?); error 3: %a is not defined");
  CHECK(read("%a = x.a\n%a = x.b") == "x.a x.b; error 2: %a is defined twice");
}

TEST_CASE("An op's own syntax names the arguments of its regions", "[reader]") {
  for (const std::string header : {"%i = %x", "%i loc(\"a\":1:2) = %x", "%i a.mlir:1:2 = %x", "(%x as %i: i32)",
                                   "(%x -> %i : i32)", "(%i, %j) in (%x, 4)", "[%x] count(%i: index)"})
    CHECK(read("%x = x.a\nx.loop " + header + " {\n  x.use %i\n}") == "x.a x.loop(1){x.use(2)}");
  CHECK(read("%x = x.a\nx.tied -> %x as i32 {\n  x.use %x\n}") == "x.a x.tied(1){x.use(1)}");
  CHECK(read("%x = x.a\nfunc.func @f(%x: i32) {\n  x.use %x\n}") == "x.a func.func{x.use(2)}");
  CHECK(read("x.func private @f(%a: i32) -> %a") == "x.func(1)");
  CHECK(read("VPURT.Task waits(%gone : !B) {\n  x.a\n}") == "VPURT.Task(?){x.a}; error 1: %gone is not defined");
  CHECK(read("%a = x.a\nx.loop control(%i : i32) = (%a : i32) {\nx.b %a, %i\n}") == "x.a x.loop(1){x.b(1,2)}");
  CHECK(read("x.each at(%i) {\nx.b %i\n}") == "x.each{x.b(1)}");
  CHECK(read("x.graph {\nx.each at(%i) {\nx.b %i\n}\n%i = x.a\n}") == "x.graph{x.each(5){x.b(5)} x.a}");
}

TEST_CASE("Blocks know their successors", "[reader]") {
  const SnapshotPtr snapshot =
      readMlir("x.f {\n  x.br ^b,\n    ^a(%v : i32)\n^a(%v: i32):\n  x.r\n^b:\n  x.br ^gone\n}");
  const auto successors = snapshot->successors(OpId{1});
  REQUIRE(successors.size() == 2);
  CHECK(snapshot->text(snapshot->block(successors[0].block).label) == "^b");
  CHECK(snapshot->block(successors[1].block).arguments.size() == 1);
  REQUIRE(snapshot->diagnostics().size() == 1);
  CHECK(snapshot->diagnostics()[0].message == "this region has no block ^gone");
}

TEST_CASE("Damage costs the op that it is in", "[reader]") {
  CHECK(read("x.f {\n  %a = x.a(1, : i32\n  x.b %a\n}") == "x.f{x.a x.b(2)}; error 2: this '(' is never closed");
  CHECK(read("x.f {\n  x.a {k = \"oops}\n  x.b\n}") == "x.f{x.a x.b}; error 2: this string is never closed");
  CHECK(read("x.f {\n  x.g {\n    x.a\n  x.b\n}\nx.c") ==
        "x.f{x.g{x.a} x.b} x.c; error 2: this region is never closed");
  CHECK(read("x.f {\n  x.a\n    x.b\n  }\n  x.c\n}") == "x.f{x.a x.b x.c}; error 4: this '}' closes nothing");
  CHECK(read("x.f {\n  x.g {\n    x.a") ==
        "x.f{x.g{x.a}}; error 2: this region is never closed; the dump may be truncated");
  CHECK(read("x.a <<UNKNOWN SSA VALUE>> : <<NULL TYPE>>\nx.b") ==
        "x.a(?) x.b; error 1: the compiler printed an operand that has no definition");
  CHECK(
      read("x.f {\n^a(%v: i32 loc(\"n\":\n  x.a(%v))\n  x.b\n}").starts_with("x.f{x.a(2) x.b}; error 2: expected ':'"));
  CHECK(read("#a = x<(\n#b = y<1>)>\nx.a") == "x.a; error 1: the value of this alias is cut short");
  CHECK(read("%a:4000000000 = x.a") == "x.a; error 1: this number of results cannot be right");
}

TEST_CASE("Text around the IR is skipped, and said to be", "[reader]") {
  CHECK(read("Here is my file (it's long):\nmodel.mlir\n\nmodule {\n  x.a\n}\nThanks!") ==
        "module{x.a}; warning 1: skipped text that is not IR; warning 7: skipped text that is not IR");
  CHECK(read("Dear all,\nsee the attachment.") == "; error 1: this is not MLIR: no line of it starts an op");
}

TEST_CASE("Nesting is read up to the limit and refused past it", "[reader]") {
  const auto nested = [](std::size_t depth) {
    std::string text;
    for (std::size_t level = 0; level < depth; ++level) text += "x.n {\n";
    return readMlir(text + std::string(depth, '}'));
  };
  CHECK(nested(maxNesting)->diagnostics().empty());
  const SnapshotPtr tooDeep = nested(100'000);
  REQUIRE(tooDeep->diagnostics().size() == 1);
  CHECK(tooDeep->diagnostics()[0].message.find("limit of 2000") != std::string::npos);
}

TEST_CASE("Result types are read where the syntax shows them", "[reader]") {
  CHECK(typeOfLastValue("%a, %b = \"x.a\"() : () -> (i1, tensor<2xf32>) loc(unknown)") == "tensor<2xf32>");
  CHECK(typeOfLastValue("%a, %b = IE.Split(%x) : tensor<4xf16> -> tensor<1xf16>, tensor<3xf16>") == "tensor<3xf16>");
  CHECK(typeOfLastValue("%a = x.cast %x : i32 to !x.t<a -> b>") == "!x.t<a -> b>");
  CHECK(typeOfLastValue("%a = const.Declare memref<4xf16> = dense<1.0> : tensor<4xf32>, [#const.Cast<f16>]") ==
        "memref<4xf16>");
  CHECK(typeOfLastValue("%a = memref.load %m[%i] : memref<?x4xf32, 3>") == "f32");
  CHECK(typeOfLastValue("%a = x.opaque").empty());
  CHECK(typeOfLastValue("%a:2 = x.cast %x, %y : i64, i64 to i32, i8") == "i8");
  CHECK(typeOfLastValue("%f = func.constant @f : (i8) -> i32") == "(i8) -> i32");
  CHECK(typeOfLastValue("%t = gpu.memcpy async [%0] %a, %b : memref<8xf32>, memref<8xf32>") == "!gpu.async.token");
  CHECK(typeOfLastValue("%a = arith.select %c, %x, %y : vector<2xi1>, vector<2xf32>") == "vector<2xf32>");
  CHECK(typeOfLastValue("%a = x.shift %x, %y : i64, i8").empty());
  CHECK(typeOfLastValue("%a = x.isnan %x : f32").empty());
}

TEST_CASE("Attributes, aliases, locations and resources are found", "[reader]") {
  const SnapshotPtr snapshot = readMlir(R"(#map = affine_map<(d0) -> (d0)>
x.a <{port = 1 : i64}> {flag, "the map" = #map} loc(#loc2)
x.b : i32 model.mlir:3:4
#loc1 = loc("conv\221")
#loc2 = loc(fused[#loc1, "tile_0"])
{-# dialect_resources: { builtin: { w: "0x01" } } #-})");
  CHECK(snapshot->diagnostics().empty());
  CHECK(findAttribute(*snapshot, OpId{0}, "port") == "1 : i64");
  CHECK(findAttribute(*snapshot, OpId{0}, "flag") == "");
  CHECK(findAttribute(*snapshot, OpId{0}, "the map") == "affine_map<(d0) -> (d0)>");
  CHECK(layerOf(*snapshot, OpId{0}) == "conv\"1");
  CHECK(expandAliases(*snapshot, snapshot->locationText(OpId{0})) == R"(loc(fused["conv\221", "tile_0"]))");
  CHECK(snapshot->locationText(OpId{1}) == "model.mlir:3:4");
  REQUIRE(snapshot->resources().size() == 1);
  CHECK(snapshot->text(snapshot->resources()[0].value) == "\"0x01\"");
}

TEST_CASE("Symbol references lead to their definitions and back", "[reader]") {
  const SnapshotPtr snapshot = readMlir(
      "module @A.B {\n  func.func private @\"f g\"()\n}\nfunc.func @main() {\n  call @A.B::@\"f g\"() : () -> ()\n}");
  const SymbolTable symbols(*snapshot);
  CHECK(symbolOf(*snapshot, OpId{3}).empty());
  CHECK(symbols.resolve("@A.B::@\"f g\"", OpId{3}) == OpId{1});
  CHECK(symbols.resolve("@\"f g\"", OpId{3}) == OpId::None);
  REQUIRE(symbols.referencesTo(OpId{1}).size() == 1);
  CHECK(snapshot->source().positionAt(symbols.referencesTo(OpId{1})[0].begin).line == 5);
}

TEST_CASE("Every prefix and seeded corruption of a valid file gives a sound snapshot", "[reader]") {
  std::mt19937 random(7);
  constexpr std::string_view noise = "{}()<>[]\"%^#@\n=:,/\\";
  for (const char* sample : {"race.mlir", "conv-block.mlir"}) {
    const std::string text = readFile(projectFile("resources/samples") / sample);
    for (std::size_t size = 0; size <= text.size(); ++size) {
      std::string corrupt = text;
      for (int edits = 0; edits < 3; ++edits) corrupt[random() % corrupt.size()] = noise[random() % noise.size()];
      for (const std::string& damaged : {text.substr(0, size), corrupt})
        if (!holdsInvariants(*readMlir(damaged))) FAIL(damaged);
    }
    CHECK(readMlir(text)->diagnostics().empty());
    CHECK(readMlir(text.substr(0, text.size() * 3 / 4))->hasErrors());
  }
}

} // namespace irscope::test
