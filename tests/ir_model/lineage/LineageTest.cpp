#include "ir_model/lineage/Lineage.h"

#include "ir_model/lineage/Layers.h"
#include "ir_model/reader/Reader.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"

namespace irscope::test {
namespace {

std::string function(const std::string& body, const std::string& name = "f") {
  return "func.func @" + name + "(%x: f32) {\n" + body + "}\n\n";
}

/// The links to ops that a step added or merged, as "origin>op (basis)".
std::string linksOf(const std::string& before, const std::string& after, std::vector<ObservedLink> observed = {}) {
  const DiffPtr diff = computeDiff(readMlir(function(before)), readMlir(function(after)));
  const StepLinks links(*diff, observed);
  std::vector<std::string> words;
  for (const OpId op : diff->snapshot(Side::After)->ops())
    for (const Link& link : links.of(Side::After, op))
      if (link.kind == ChangeKind::Added)
        words.push_back(llvm::formatv("{0}>{1} ({2})", diff->snapshot(Side::Before)->name(link.before),
                                      diff->snapshot(Side::After)->name(op), nameOf(link.basis)));
  return llvm::join(words, ", ");
}

std::string storyOf(std::span<const HistoryEvent> events) {
  static constexpr std::array kinds{"present", "created", "changed", "moved", "replaced", "split", "fused", "erased"};
  std::string story;
  for (const HistoryEvent& event : events)
    story += llvm::formatv("{0} {1} {2}>{3}; ", indexOf(event.step), kinds[indexOf(event.kind)], event.beforeNames,
                           event.afterNames);
  return story;
}

std::string indented(llvm::StringRef text) {
  std::string result;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (!line.empty()) result += "  " + line.str() + "\n";
  return result;
}

/// In @f, t.a is retyped, split in two, and erased in part; @g has passes of its own in between.
TracePtr sampleTrace() {
  const auto dump = [](const std::string& body, const std::string& name = "f") {
    return header("After P (p)") + function(indented(body), name);
  };
  const std::string input = function(indented("%0 = t.a %x : f32\nt.use %0\n")) + function("  t.other 1\n", "g");
  return traceOfLog(dump("%0 = t.a %x : f16\nt.use %0\n") + dump("t.other 2\n", "g") +
                        dump("%0 = t.a %x : f16\nt.use %0\n") + dump("%1 = u.b %x\n%0 = u.c %1\nt.use %0\n") +
                        dump("t.new\n%1 = u.b %x\nt.use %1\n"),
                    SourceText::fromString("module {\n" + indented(input) + "}\n"));
}

constexpr TracePosition after(std::uint32_t step) { return {idAt<StepId>(step), Side::After}; }

} // namespace

TEST_CASE("Added ops are linked to what they were made from", "[lineage]") {
  SECTION("by their users") {
    CHECK(linksOf("%0 = t.a %x\nt.use %0\n", "%1 = u.b %x\n%0 = u.c %1\nt.use %0\n") ==
          "t.a>u.b (diff), t.a>u.c (diff)");
  }
  SECTION("by their locations, against their order") {
    CHECK(linksOf("t.a loc(\"a\")\nt.b loc(\"b\")\n", "u.p loc(\"b\")\nu.q loc(\"a\")\n") ==
          "t.b>u.p (location), t.a>u.q (location)");
  }
  SECTION("by the parts of a fused location") {
    CHECK(linksOf("t.a loc(\"a\")\nt.b loc(\"b\")\n", "u.both loc(fused[\"a\", \"b\"])\n") ==
          "t.a>u.both (location), t.b>u.both (location)");
  }
  SECTION("by the body that they hold") {
    CHECK(linksOf("t.map %x {\n^bb0(%e: f32):\n%0 = t.neg %e\nt.yield %0\n}\n",
                  "u.for {\nu.for {\n%e = u.load %x\n%0 = t.neg %e\nu.store %0, %x\n}\n}\n") ==
          "t.map>u.for (diff), t.map>u.for (diff), t.map>u.load (diff), t.map>u.store (diff)");
  }
  SECTION("a duplicate went into the op that took its users") {
    CHECK(linksOf("%0 = t.a %x\n%1 = t.a %x\nt.b %0\nt.c %1\n", "%0 = t.a %x\nt.b %0\nt.c %0\n") == "t.a>t.a (diff)");
  }
  SECTION("what was observed overrules the rest") {
    CHECK(linksOf("t.a loc(\"a\")\nt.b loc(\"b\")\n", "u.p loc(\"a\")\nu.q loc(\"b\")\n",
                  {{OpId{1}, OpId{2}}, {OpId{2}, OpId{1}}}) == "t.b>u.p (observed), t.a>u.q (observed)");
  }
}

TEST_CASE("A history runs through the whole trace, from any step", "[lineage]") {
  const Lineage lineage(sampleTrace());
  CHECK(storyOf(lineage.history(OpId{2}, after(0))) ==
        "0 present >t.a; 1 changed t.a>t.a; 4 split t.a>u.b, u.c; 5 erased u.c>; ");
  CHECK(storyOf(lineage.history(OpId{3}, after(5))) == "0 present >t.a; 1 changed t.a>t.a; 4 split t.a>u.b, u.c; ");
  CHECK(storyOf(lineage.history(OpId{2}, after(5))) == "5 created >t.new; ");
}

TEST_CASE("Ops are followed both ways", "[lineage]") {
  const Lineage lineage(sampleTrace());
  CHECK(lineage.follow(std::array{OpId{3}, OpId{5}}, after(0), after(5)) == std::vector{OpId{4}, OpId{6}});
  CHECK(lineage.follow(std::array{OpId{2}, OpId{3}, OpId::None}, after(5), after(0)) ==
        std::vector{OpId::None, OpId{2}, OpId::None});
  // Of the ops that one was split into, the one that took its users stands for it.
  CHECK(lineage.follow(std::array{OpId{2}}, after(0), after(4)) == std::vector{OpId{3}});
}

TEST_CASE("Following step by step gives what one jump gives", "[lineage]") {
  const Lineage stepped(sampleTrace());
  const std::array ops{OpId{2}, OpId{3}, OpId{5}};
  for (const std::uint32_t step : {1, 2, 3, 4, 5, 4, 0, 5})
    CHECK(stepped.follow(ops, after(0), after(step)) == Lineage(sampleTrace()).follow(ops, after(0), after(step)));
}

TEST_CASE("Blame names the last step that touched each op, in whatever order it is asked for", "[lineage]") {
  const auto blame = [](const Lineage& lineage, std::uint32_t step) {
    std::string digits;
    for (const StepId blamed : lineage.blame(after(step))) digits += std::to_string(indexOf(blamed));
    return digits;
  };
  const Lineage lineage(sampleTrace());
  CHECK(blame(lineage, 5) == "0054502");
  CHECK(blame(lineage, 2) == "001002");
  CHECK(blame(lineage, 4) == "0044402");
  CHECK(blame(lineage, 5) == "0054502");
}

TEST_CASE("A layer of the GRU leads to its tasks, and back", "[shared][lineage]") {
  const SnapshotPtr source = readMlir(readFile(sharedFile("samples/gru-source.mlir")));
  const SnapshotPtr schedule = readMlir(readFile(sharedFile("samples/gru-schedule.mlir")));
  const std::vector<OpId> layer = opsOfLayer(*source, "GRUSequence_154");
  REQUIRE(layer.size() == 1);
  CHECK(source->name(layer.front()) == "IE.GRUSequence");
  const std::vector<OpId> tasks = opsOfLayer(*schedule, layerAround(*source, layer.front()));
  CHECK(tasks.size() == 19);
  for (const OpId task : tasks) {
    CHECK(schedule->name(task) == "VPURT.Task");
    CHECK(opsOfLayer(*source, layerAround(*schedule, schedule->descendants(task).first)) == layer);
  }
}

} // namespace irscope::test
